// The Matrix Market reader, and the text and gzip layers under it.
#include "tools/io/encoding.hpp"
#include "tools/io/samples.hpp"

#include <gmock/gmock.h>

namespace quiesce::io {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using complex = std::complex<double>;

std::string mtx(std::string_view kind, std::string_view body) {
  return fmt::format("%%MatrixMarket matrix {}\n{}", kind, body);
}
std::string sparse(std::string_view body) { return mtx("coordinate real general", body); }
std::string single(std::string_view word) {
  return mtx("array real general", fmt::format("1 1\n{}\n", word));
}

TEST(matrix_market, reads_every_real_kind) {
  const std::vector<std::tuple<const char*, const char*, std::vector<double>>> cases{
      {"array real general", "2 3\n1\n2\n3\n4\n5\n6", {1, 2, 3, 4, 5, 6}},
      {"array integer symmetric", "2 2\n1\n2\n3", {1, 2, 2, 3}},
      {"array real hermitian", "2 2\n1\n2\n3", {1, 2, 2, 3}},
      {"array real skew-symmetric", "3 3\n1\n2\n3", {0, 1, 2, -1, 0, 3, -2, -3, 0}},
      {"array real skew-symmetric", "1 1\n", {0}},
      {"array real general", "0 99999999999999999\n", {}},
      {"coordinate real general", "2 2 2\n1 2 5\n2 1 7", {0, 7, 5, 0}},
      {"coordinate real general", "1 2 3\n1 1 1\n1 2 4\n1 1 2", {3, 4}},
      {"coordinate real general", "1.0 1e0 +1\n1.000e+00 1. 8", {8}},
      {"coordinate real symmetric", "2 2 3\n1 1 1\n2 1 2\n2 1 3", {1, 5, 5, 0}},
      {"coordinate real symmetric", "2 2 1\n1 2 2", {0, 2, 2, 0}},
      {"coordinate integer skew-symmetric", "2 2 2\n1 2 2\n1 1 0", {0, -2, 2, 0}},
      {"coordinate pattern symmetric", "2 2 2\n2 1\n2 2", {0, 1, 1, 1}},
  };
  for (const auto& [kind, body, expected] : cases) {
    EXPECT_EQ(elements_of(mtx(kind, body)), expected) << kind << '\n' << body;
  }
}

TEST(matrix_market, mirrors_complex_entries_as_the_symmetry_says) {
  const auto above = [](const char* symmetry) {
    return elements_of<complex>(
        mtx(fmt::format("coordinate complex {}", symmetry), "2 2 1\n2 1 3 4"))[2];
  };
  EXPECT_EQ(above("general"), complex());
  EXPECT_EQ(above("symmetric"), complex(3, 4));
  EXPECT_EQ(above("hermitian"), complex(3, -4));
  EXPECT_EQ(above("skew-symmetric"), complex(-3, -4));
}

TEST(matrix_market, reads_vectors) {
  const std::string file = "%%MatrixMarket vector coordinate real general\n3 1\n2 7\n";
  EXPECT_EQ(open_matrix(input::from_memory("f", file))->shape(), (shape{3, 1, true}));
  EXPECT_THAT(elements_of<complex>(file), ElementsAre(0., 7., 0.));
}

TEST(matrix_market, reads_numbers_however_they_are_spelt) {
  const std::vector<std::pair<const char*, double>> cases{{"+1.5", 1.5},
                                                          {"1.0D+00", 1},
                                                          {"-2.5d-1", -0.25},
                                                          {".5", 0.5},
                                                          {"5.", 5},
                                                          {"1E3", 1000},
                                                          {"007", 7},
                                                          {"0.25-100", 0.25e-100},
                                                          {"4.9e-324", 5e-324},
                                                          {"1e-999", 0},
                                                          {"\u22122", -2},
                                                          {"3 % three", 3}};
  for (const auto& [word, value] : cases)
    EXPECT_THAT(elements_of(single(word)), ElementsAre(value));
}

std::string as_utf16(std::string_view text, bool big_endian) {
  std::string bytes = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

std::string as_utf32(std::string_view text) {
  std::string bytes("\xff\xfe\0\0", 4);
  for (const char c : text) bytes += std::string{c, '\0', '\0', '\0'};
  return bytes;
}

std::string decoded(std::string_view bytes) {
  input text = decode_text(input::from_memory("f", bytes));
  std::string all;
  for (std::string_view part; !(part = text.take(1000)).empty();) all += part;
  return all;
}

TEST(encoding, keeps_characters_whole_across_its_buffers) {
  std::string units = "\xfe\xff";
  std::string text;
  for (int i = 0; i < 50'000; ++i) {
    units.append("\x22\x12\xd8\x3d\xde\x00", 6);
    text += "\u2212\U0001f600";
  }
  EXPECT_TRUE(decoded(units) == text);
  EXPECT_TRUE(decoded("\xef\xbb\xbf" + text) == text);
}

TEST(encoding, drops_no_stray_byte) {
  EXPECT_EQ(decoded("1\xe9"), "1\xe9");
  EXPECT_EQ(decoded("\xef\xbb\xbf" + std::string("1\xe9")), "1\ufffd");
}

TEST(matrix_market, reads_files_however_they_are_saved) {
  const std::string plain = sparse("% note\n2 1 2\n1 1 3\n2 1 4\n");
  const std::vector<std::string> files{
      "%%MatrixMarket matrix coordinate real general\r\n2 1 2\r\n1 1 3\r\n2 1 4\r\n\x1a",
      "%%MatrixMarket matrix coordinate real general\r2 1 2\r1 1 3\r2 1 4\r",
      "\n %%matrixmarket\tMATRIX Coordinate REAL General \n\n2\t1 2\n\n1 1  3\n%\n 2 1\u00a04",
      "\xef\xbb\xbf" + plain,
      "%" + std::string(200'000, 'x') + "\n" + plain,
      as_utf16(plain, false),
      as_utf16(plain, true),
      as_utf32(plain),
      "% \xe9t\xe9\n" + plain + "% caf\xe9",
      "\xef\xbb\xbf% \xe9t\xe9\n" + plain + "% caf\xe9",
      as_utf16("%", true) + "\xd8\x3d" + as_utf16("\n" + plain, true).substr(2), // Half a pair.
      gzipped(plain),
      gzipped(as_utf16(plain, true)),
      gzipped(as_utf16(plain, false)),
      gzipped(plain.substr(0, 20)) + gzipped("") + gzipped(plain.substr(20)) + std::string(9, '\0'),
  };
  for (const std::string& file : files) {
    EXPECT_THAT(elements_of(file), ElementsAre(3, 4));
    input trickle("f", [&file, at = std::size_t{0}](std::span<char> out) mutable {
      return at < file.size() ? file.copy(out.data(), 1, at++) : 0;
    });
    EXPECT_THAT(elements_of(std::move(trickle)), ElementsAre(3, 4));
  }
}

TEST(matrix_market, counts_a_crlf_as_one_line_end_wherever_it_falls) {
  for (std::size_t length = 120; length < 264; ++length) {
    EXPECT_THAT(refusal_of(sparse(std::string(length, '%') + "\r\nx")), HasSubstr("f:3: "));
  }
}

TEST(matrix_market, names_the_line_and_the_cause) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "f: the file is empty"},
      {"% sizes\n1 2\n3 4\n", "f:2: not a Matrix Market file"},
      {"% only this\n", "f:1: the file has no header"},
      {"\x89HDF", "f: this is an HDF5 file"},
      {std::string("\xff\xfe\0\0", 4), "f: the file has no numbers"},
      {"\xdd\x73\x66\x73%", "f: cannot decode the text"}, // The mark of UTF-EBCDIC.
      {"\xff\xfe%", "f: truncated"},
      {std::string(20'000'000, '%'), "f:1: the line is longer than"},
      {mtx("array real", ""), "f:1: the header ends before the symmetry"},
      {mtx("array quaternion general", ""), "f:1: unknown field 'quaternion'"},
      {mtx("array real general 2 2", ""), "f:1: unexpected '2'"},
      {mtx("array pattern general", ""), "f:1: a pattern needs the coordinate format"},
      {mtx("array real symmetric", "2 3\n"), "f:2: a matrix with a symmetry must be square"},
      {mtx("array real general", "2 2\n1 2\n3 4\n"), "f:3: expected 1 number (value), found 2"},
      {mtx("array integer general", "1 1\n1.5\n"), "f:3: '1.5' is not an integer"},
      {mtx("array complex hermitian", "1 1\n1 1\n"), "f:3: the diagonal of a Hermitian"},
      {mtx("coordinate real skew-symmetric", "1 1 1\n1 1 1"), "f:3: the diagonal of a skew"},
      {mtx("coordinate real symmetric", "2 2 2\n2 1 5\n1 2 5"), "f:4: entries (1, 2) and (2, 1)"},
      {sparse(""), "f:1: truncated: the file ends before the line of sizes"},
      {sparse("2 2\n"), "f:2: expected 3 numbers (rows, columns, entries), found 2"},
      {sparse("-2 2 1\n"), "f:2: the number of rows '-2' is out of range"},
      {sparse("2 99999999999999999999 1\n"), "columns '99999999999999999999' is out of range"},
      {sparse("2 2 2\n1 1 1\n"), "f:3: truncated: the file ends after 1 of 2 entries"},
      {sparse("2 2 1\n1 1 1\n\n2 2 1\n"), "f:5: more than the 1 entries"},
      {sparse("2 2 1\n1 1 1 junk\n"), "f:3: expected 3 numbers (row, column, value), found 4"},
      {sparse("2 2 1\n0 1 1\n"), "f:3: row index 0 is out of range 1 to 2"},
      {sparse("2 2 1\n1 3 1\n"), "f:3: column index 3 is out of range 1 to 2"},
      {sparse("2 2 1\n1.5 1 1\n"), "f:3: row index '1.5' is not a whole number"},
      {sparse("1 1 2\n1 1 1e308\n1 1 1e308\n"), "f:4: the entries for (1, 1) add up to infinity"},
      {single("1,5"), "f:3: '1,5' is not a number; write decimals with a point"},
      {single("NaN"), "f:3: 'NaN' is NaN"},
      {single("-Infinity"), "f:3: '-Infinity' is infinite"},
      {single("1e999"), "f:3: '1e999' is infinite"},
      {single("1.5e"), "'1.5e' is not a number"},
      {single("+-1"), "'+-1' is not a number"},
      {single("1-2"), "'1-2' is not a number"},
      {single("0x10"), "'0x10' is not a number"},
      {single(std::string("\x1b[m\0\xff\u00e9", 7)), "'\\x1b[m\\x00\\xff\u00e9' is not a number"},
  };
  for (const auto& [file, message] : cases) EXPECT_THAT(refusal_of(file), HasSubstr(message));
}

TEST(gzip, notices_damage_even_after_the_last_entry) {
  std::string packed = gzipped(single("1"));
  for (std::size_t length = 2; length < packed.size(); ++length) {
    EXPECT_THAT(refusal_of(packed.substr(0, length)), HasSubstr("truncated")) << length;
  }
  EXPECT_THAT(refusal_of(packed + "junk"), HasSubstr("followed by something else"));
  packed[packed.size() - 8] ^= 1;
  EXPECT_THAT(refusal_of(packed), HasSubstr("corrupt: incorrect data check"));
}

} // namespace
} // namespace quiesce::io
