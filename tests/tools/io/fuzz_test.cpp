// Feeds our own readers seeded mutations of valid files.
#include "tools/io/fuzz_readers.hpp"
#include "tools/io/samples.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace quiesce::io {
namespace {

void mutate(std::string& file, std::mt19937& random) {
  constexpr std::array words{"0",     "-1",  "9",  "4294967296", "18446744073709551615",
                             "1e308", "nan", "\n", "\r",         " ",
                             "%",     ",",   "'",  ")",          "D+"};
  const std::size_t at = random() % (file.size() + 1);
  const std::size_t length = random() % 8;
  switch (random() % 6) {
  case 0: file.resize(at); break;
  case 1: file.erase(at, length); break;
  case 2: file.insert(at, file.substr(random() % (file.size() + 1), length)); break;
  case 3: file.replace(at, 1, 1, static_cast<char>(random())); break;
  default: file.replace(at, length % 2, words[random() % words.size()]); break;
  }
}

void fuzz(const std::vector<std::string>& seeds) {
  std::mt19937 random(1);
  for (const std::string& seed : seeds) {
    ASSERT_EQ(refusal_of(seed), "no error");
    for (int round = 0; round < 5000; ++round) {
      std::string file = seed;
      for (auto count = 1 + (random() % 3); count > 0; --count) mutate(file, random);
      ASSERT_EQ(
          LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(file.data()), file.size()),
          0);
    }
  }
}

TEST(fuzz, matrix_market) {
  const std::string banner = "%%MatrixMarket matrix ";
  fuzz({banner + "coordinate real general\n% c\n3 2 4\n1 1 1.5\n3 2 -2e3\n1 1 1\n2 2 1D0\n",
        banner + "coordinate complex hermitian\r\n2 2 2\r\n1 1 1 0\r\n2 1 3 4\r\n",
        banner + "coordinate pattern symmetric\n4 4 3\n2 1\n4 4\n1 3\n",
        banner + "array integer skew-symmetric\n3 3\n1\n2\n3\n",
        gzipped(banner + "array real general\n2 2\n1\n2\n3\n4\n")});
}

TEST(fuzz, table) {
  fuzz({"Title\nx;y;z\n1,5;2;-3e2\n\n4;5,25;6\n", ",a,b\n0,\"1.5\",2+1j\n1,3,4\n",
        "# c\n1\t2\n3\t4\n"});
}

TEST(fuzz, npy) {
  const std::string data(48, '\x3c');
  fuzz({npy_file("<f8", false, "(2, 3)", data), npy_file(">c8", true, "(3, 2)", data),
        npy_file("<f2", false, "(24,)", data), npy_file("|b1", false, "(0, 4)", ""),
        gzipped(npy_file("<i4", true, "(4, 3)", data))});
}

} // namespace
} // namespace quiesce::io
