// Misuse gets an error that names the cause, and changes nothing.
#include "engine/api/settings.hpp"
#include "support/checks.hpp"

#include <cstdlib>

namespace quiesce::testing {
namespace {

template <class... Parts> auto refused(const Parts&... parts) {
  return ThrowsMessage<usage_error>(AllOf(HasSubstr(parts)..., ::testing::_));
}

class scoped_variable {
public:
  scoped_variable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  ~scoped_variable() { unsetenv(name_); }

private:
  const char* name_;
};

TEST(Usage, ReadingDataNeverWritten) {
  checked_runtime rt;
  const auto x = rt.make<int>(1);
  const auto y = rt.make<int>(1);
  x.name("pressure");
  const auto kept = std::make_shared<int>();
  EXPECT_THAT([&] { rt.task(write(y), read(x)).name("step").run([kept](auto, auto) {}); },
              refused("\"step\"", "\"pressure\"", "never been written", "usage_test.cpp:"));
  EXPECT_EQ(kept.use_count(), 1);
  EXPECT_THAT([&] { value_of(rt, y); }, refused("never been written"));
  EXPECT_NO_THROW(rt.wait());
}

TEST(Usage, HandlesThatAreEmptyOrFromAnotherRuntime) {
  checked_runtime rt;
  checked_runtime other;
  const data<int> foreign = make_value(other, 1);
  group members(other);
  EXPECT_THAT([&] { rt.task(read(data<int>{})).run(nothing); }, refused("empty data handle"));
  EXPECT_THAT([&] { rt.task(read(foreign)).run(nothing); }, refused("another runtime"));
  EXPECT_THAT([&] { value_of(rt, foreign); }, refused("another runtime"));
  EXPECT_THAT([&] { rt.task().in(members).run(nothing); }, refused("another runtime"));
}

TEST(Usage, LoansThatOverlapOrAreMalformed) {
  checked_runtime rt;
  std::vector<int> memory(12);
  const std::span<const int> constant(memory);
  const auto top = rt.borrow(matrix_view(memory.data(), 2, 3, 4));
  EXPECT_NO_THROW(rt.borrow(matrix_view(memory.data() + 2, 2, 3, 4)));
  EXPECT_THAT([&] { rt.borrow(std::span{memory}.subspan(3, 2)); }, refused("overlaps"));
  EXPECT_THAT([&] { rt.borrow(constant); }, refused("overlaps"));
  const auto first = rt.borrow(constant.last(2));
  const auto second = rt.borrow(constant.last(1));
  EXPECT_THAT([&] { rt.borrow(std::span{memory}.last(1)); }, refused("overlaps"));
  EXPECT_THAT([&] { rt.task(update(first)).run(nothing); }, refused("const"));
  EXPECT_THAT([&] { rt.borrow(matrix_view(memory.data(), 4, 2, 3)); },
              refused("leading dimension"));
  EXPECT_THAT([&] { rt.borrow(matrix_view<int>(nullptr, 1, 1)); }, refused("null"));
}

TEST(Usage, ABodyForNoPresentDevice) {
  checked_runtime rt;
  EXPECT_THAT([&] { rt.task().cuda(nothing).submit(); }, refused("none of the runtime's devices"));
  EXPECT_THAT([&] { rt.task().on(device_kind::cuda).run(nothing); }, refused("no body"));
  bool ran = false;
  rt.task().cuda(nothing).cpu([&] { ran = true; }).submit().wait();
  EXPECT_TRUE(ran);
}

TEST(Usage, ABuilderIsSetUpInStepsAndUsedOnce) {
  checked_runtime rt;
  auto builder = rt.task();
  builder.name(std::string(300, 'n'));
  const event task = builder.run(throw_planted);
  EXPECT_THAT([&] { builder.run(nothing); }, refused("used already"));
  EXPECT_THROW(task.wait(), planted_error);
}

TEST(Settings, ABadVariableIsNamed) {
  const std::vector<std::pair<const char*, std::vector<const char*>>> bad{
      {"QUIESCE_THREADS", {"0", "-2", "two", "2.5", "99999999999"}},
      {"QUIESCE_DEVICES", {"gpu", "cpu,", "cuda:x", "cuda:99", "cpu:0"}},
      {"QUIESCE_DEVICE_MEMORY", {"0", "-1G", "lots", "5X", "1..2M", "99999999T"}},
      {"QUIESCE_STALL", {"-1", "nan", "inf", "5s"}},
      {"QUIESCE_SCHEDULE", {"-1", "1.5", "abc", "18446744073709551616"}},
      {"QUIESCE_CHECK", {"2", "maybe"}},
      {"QUIESCE_DEADLOCK", {"ignore"}}};
  for (const auto& [name, values] : bad) {
    for (const char* const value : values) {
      const scoped_variable set(name, value);
      EXPECT_THAT([] { const runtime rt; }, refused(std::string(name) + "=" + value));
    }
  }
  EXPECT_THAT([] { const runtime rt{{.threads = 0}}; }, refused("options::threads"));
  EXPECT_THAT([] { const runtime rt{{.backlog = 0}}; }, refused("options::backlog"));
}

TEST(Settings, FieldsWinOverVariables) {
  const scoped_variable threads("QUIESCE_THREADS", " 3 ");
  const scoped_variable devices("QUIESCE_DEVICES", "nonsense");
  EXPECT_EQ(runtime({.devices = "CPU"}).threads(), 3);
  EXPECT_EQ(runtime({.threads = 5, .devices = "cpu"}).threads(), 5);
  for (const auto& [text, bytes] : std::vector<std::pair<const char*, std::size_t>>{
           {"512M", 512U << 20}, {"1.5 GiB", 3U << 29}, {"4kb", 4096}, {"100", 100}}) {
    const scoped_variable memory("QUIESCE_DEVICE_MEMORY", text);
    EXPECT_EQ(detail::resolve({}).device_memory, bytes);
  }
}

TEST(Settings, EveryBackEndIsFoundOrExplained) {
  const std::vector<device_finding> found = find_devices();
  ASSERT_GE(found.size(), 2);
  EXPECT_TRUE(found[0].name == "cpu" && found[0].usable);
  EXPECT_THAT(found[1].name, ::testing::StartsWith("cuda"));
  EXPECT_NE(found[1].description, "");
}

} // namespace
} // namespace quiesce::testing
