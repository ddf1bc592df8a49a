// The `main` of every GoogleTest program. It fails a test that skips for want of something which
// QUIESCE_TEST_LACKS does not list; docs/testing.md has the rule.
#include <gmock/gmock.h>

#include <cstdlib>
#include <string>

namespace {

bool is_expected(const std::string& reason, const std::string& lacks) {
  if (reason.starts_with("not applicable: ")) return true;
  const std::string opening = "needs ";
  if (!reason.starts_with(opening)) return false;
  const std::string need = reason.substr(0, reason.find(':')).substr(opening.size());
  return (' ' + lacks + ' ').find(' ' + need + ' ') != std::string::npos;
}

class skip_check : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    const char* const lacks = std::getenv("QUIESCE_TEST_LACKS");
    if (lacks == nullptr) return;
    for (int i = 0, parts = test.result()->total_part_count(); i < parts; ++i) {
      const testing::TestPartResult part = test.result()->GetTestPartResult(i);
      if (part.skipped() && !is_expected(part.message(), lacks))
        ADD_FAILURE_AT(part.file_name(), part.line_number())
            << "unexpected skip: " << part.message();
    }
  }
};

} // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new skip_check);
  return RUN_ALL_TESTS();
}
