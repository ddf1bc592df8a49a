// Escapes, sizes, and the small operations on text.
#include "base/text/bytes.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"

#include <gmock/gmock.h>

namespace quiesce::detail {
namespace {

TEST(text, is_trimmed_lowered_and_split) {
  EXPECT_EQ(trimmed(" \ta b\r\n"), "a b");
  EXPECT_EQ(trimmed(" \n"), "");
  EXPECT_EQ(lower_case("CUDA:0 \u00c9"), "cuda:0 \u00c9");
  EXPECT_THAT(split(",a,,b", ','), testing::ElementsAre("", "a", "", "b"));
  EXPECT_THAT(split("", ','), testing::ElementsAre(""));
}

TEST(bytes, have_four_digits_and_a_binary_unit) {
  EXPECT_EQ(format_bytes(1023), "1023 bytes");
  EXPECT_EQ(format_bytes(1024), "1 KiB");
  EXPECT_EQ(format_bytes(1e9), "953.7 MiB");
  EXPECT_EQ(format_bytes(0x1p70), "1024 EiB");
  EXPECT_EQ(describe_bytes(512), "512 bytes");
  EXPECT_EQ(describe_bytes(std::size_t{3} << 29), "1.5 GiB (1610612736 bytes)");
}

TEST(one_line, escapes_only_what_a_terminal_would_not_show) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"caf\u00e9 \U0001f600 \\", "caf\u00e9 \U0001f600 \\"},
      {"a\n\tb\x1b\x7f", R"(a\n\tb\x1b\x7f)"},
      {"\xc2\x85\xe2\x80\xa8", R"(\xc2\x85\xe2\x80\xa8)"}, // Line separators.
      {"\xe9t\xe9", R"(\xe9t\xe9)"},                       // Latin-1.
      {"\xc0\x80\xe0\x80\x80", R"(\xc0\x80\xe0\x80\x80)"}, // Long forms.
      {"\xed\xa0\x80", R"(\xed\xa0\x80)"},                 // A surrogate.
      {"\xf4\x90\x80\x80", R"(\xf4\x90\x80\x80)"},         // Beyond U+10FFFF.
      {"\xe2\x82", R"(\xe2\x82)"}};                        // Cut off.
  for (const auto& [text, shown] : cases) {
    EXPECT_EQ(one_line(text), shown);
    EXPECT_EQ(one_line(shown), shown);
  }
}

TEST(json_string, is_valid_for_any_bytes) {
  EXPECT_EQ(json_string(""), R"("")");
  EXPECT_EQ(json_string("a\"\\\n<"), R"("a\"\\\u000a<")");
  EXPECT_EQ(json_string("\u00e9\xe9t\xe2\x82"), "\"\u00e9\\ufffdt\\ufffd\\ufffd\"");
  EXPECT_EQ(json_string("</script>", "<"), R"("\u003c/script>")");
}

TEST(shell_word, has_quotes_only_where_a_shell_needs_them) {
  EXPECT_EQ(shell_word("./a.out"), "./a.out");
  EXPECT_EQ(shell_word("-std=c++20"), "-std=c++20");
  EXPECT_EQ(shell_word("a=b"), "'a=b'");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("it's $x"), R"('it'\''s $x')");
  EXPECT_EQ(shell_word("a\x1b"), R"sh('a'"$(printf '\033')"'')sh");
}

} // namespace
} // namespace quiesce::detail
