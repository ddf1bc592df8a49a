// The .npy reader. The command's own tests try every element type against NumPy.
#include "tools/io/samples.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

namespace quiesce::io {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(npy, reads_either_order) {
  EXPECT_THAT(elements_of(npy_file("|u1", true, "(2, 3)", "\1\2\3\4\5\6")),
              ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(elements_of(npy_file("|u1", false, "(2, 3)", "\1\2\3\4\5\6")),
              ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST(npy, transposes_across_blocks) {
  for (const auto& [rows, columns] : {std::pair(700, 900), {3, 300'000}, {300'000, 2}}) {
    std::vector<int> values(static_cast<std::size_t>(rows) * columns);
    std::iota(values.begin(), values.end(), 0);
    const auto read = elements_of(
        npy_file("=i4", false, fmt::format("({}, {})", rows, columns), bytes_of(values)));
    for (const int value : values) {
      ASSERT_EQ(read[(value / columns) + (value % columns * rows)], value);
    }
  }
}

TEST(npy, reads_half_precision_to_its_limits) {
  EXPECT_THAT(elements_of(npy_file(">f2", false, "(3,)", {"\x00\x01\x7b\xff\xc0\x00", 6})),
              ElementsAre(0x1p-24, 65504, -2));
}

TEST(npy, reads_headers_from_other_writers) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_THAT(elements_of(npy_file(R"({"shape":(2L,1L),"fortran_order":False,"descr":"i1"})",
                                     "\1\xff", version)),
                ElementsAre(1, -1));
  }
}

TEST(npy, names_the_cause) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"\x93NUM", "f: truncated: it ends in the .npy header"},
      {npy_file("{}", "", 4), "version 4.0 is not supported"},
      {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "claims to be 4294967295 bytes"},
      {npy_file("{'descr': '<f8', 'shape': (1,)}", ""), "it lacks 'fortran_order'"},
      {npy_file("{'descr': [('x', '<f8')]}", ""), "a structured array"},
      {npy_file("{'colour': 1}", ""), "unknown key 'colour'"},
      {npy_file("{'descr", ""), "expected a string"},
      {npy_file("<f8", false, "(-1,)", ""), "expected a size"},
      {npy_file("|O", false, "(1,)", ""), "Python objects (dtype '|O')"},
      {npy_file("<U3", false, "(1,)", ""), "strings (dtype '<U3')"},
      {npy_file("<f3", false, "(1,)", ""), "unknown type (dtype '<f3')"},
      {npy_file("<f8", false, "()", ""), "has 0 dimensions"},
      {npy_file("<f8", false, "(1, 1, 1)", ""), "has 3 dimensions"},
      {npy_file("<i2", false, "(2, 2)", "abcde"), "truncated: the file ends after 2 of 4"},
      {npy_file("<i2", false, "(2,)", "abcde"), "more data follows the 2 elements"},
      {npy_file(">f2", false, "(1,)", {"\xfc\0", 2}), "element [0] is infinite"},
      {npy_file("=f8", false, "(2, 2)", bytes_of<double>({0, NAN, 0, 0})), "[0, 1] is NaN"},
      {npy_file("=c8", true, "(1,)", bytes_of<float>({0, INFINITY})), "[0] is infinite"},
  };
  for (const auto& [file, message] : cases) EXPECT_THAT(refusal_of(file), HasSubstr(message));
}

} // namespace
} // namespace quiesce::io
