#include "support/checks.hpp"
#include "support/simulated_device.hpp"

#include <list>
#include <map>
#include <set>
#include <unordered_map>

namespace {

struct compressed_tile {
  int rank = 0;
  std::vector<double> factors;

  bool operator==(const compressed_tile&) const = default;
};

} // namespace

template <> struct quiesce::packing<compressed_tile> {
  static void pack(packer& out, const compressed_tile& tile) { out(tile.rank, tile.factors); }
  static void unpack(unpacker& in, compressed_tile& tile) { in(tile.rank, tile.factors); }
};

namespace quiesce::testing {
namespace {

using counts = std::map<std::string, int>;

TEST(Object, TasksAreOrderedOnItAndGetAReference) {
  checked_runtime rt{{.threads = 4}};
  const object<std::vector<int>> list = rt.make_object<std::vector<int>>();
  const object<std::unique_ptr<int>> step = rt.make_object(std::make_unique<int>(3));
  std::vector<int> expected;
  for (int i = 0; i < 100; ++i) {
    rt.task(read(step), update(list))
        .run(
            [i](const std::unique_ptr<int>& by, std::vector<int>& all) { all.push_back(i * *by); });
    expected.push_back(i * 3);
  }
  EXPECT_EQ(*rt.acquire(read(list)), expected);
  EXPECT_EQ(rt.acquire(update(list))->size(), 100);
}

TEST(Object, ABorrowedOneHoldsTheResultOfAReduction) {
  checked_runtime rt{{.threads = 4}};
  counts words{{"old", 1}};
  auto lent = rt.borrow_object(words);
  const auto merge =
      [](counts& total,
         counts&& part) { // NOLINT(cppcoreguidelines-rvalue-reference-param-not-moved)
        for (const auto& [word, count] : part) total[word] += count;
      };
  for (int i = 0; i < 100; ++i) {
    rt.task(reduce(lent, merge)).run([i](counts& part) { ++part[i % 4 == 0 ? "old" : "new"]; });
  }
  lent.release();
  EXPECT_EQ(words, (counts{{"new", 75}, {"old", 26}}));
}

TEST(Object, ItsDestructorRunsAfterItsLastTaskAndMayWait) {
  checked_runtime rt{{.threads = 1}};
  std::vector<int> memory{1};
  promise gate(rt);
  {
    const auto holder = rt.make_object(rt.borrow(std::span{memory}));
    const data<int> inner = *rt.acquire(read(holder));
    rt.task(read(holder), update(inner))
        .after(gate.event())
        .run([](const loan<int>&, std::span<int> v) { v[0] = 2; });
  }
  EXPECT_THROW(static_cast<void>(rt.borrow(std::span{memory})), usage_error);
  gate.complete();
  rt.wait();
  EXPECT_EQ(memory[0], 2);
  EXPECT_NO_THROW(static_cast<void>(rt.borrow(std::span{memory})));
}

TEST(Object, CheckingNamesATaskThatChangesOneItReads) {
  checked_runtime rt{{.check = true}};
  const auto text = rt.make_object<std::string>("short");
  rt.task(write(text)).run([](std::string& value) { value = "another"; });
  const event culprit = rt.task(read(text)).name("culprit").run([](const std::string& value) {
    const_cast<std::string&>(value) += '!';
  });
  EXPECT_THAT([&] { culprit.wait(); }, ThrowsMessage<usage_error>(HasSubstr("\"culprit\"")));
}

TEST(Object, ADeviceBodyCannotHaveOne) {
  const sim::machine machine;
  checked_runtime rt{{.devices = "sim:0"}};
  access_list list;
  list.push_back(read(rt.make_object<std::string>()));
  EXPECT_THAT([&] { sim::with_body(rt.task(list), nothing).submit(); },
              ThrowsMessage<usage_error>(HasSubstr("objects stay in host memory")));
}

template <class T> void expect_round_trip(const T& value, T stale = {}) {
  packer out;
  out(value);
  const std::vector<std::byte> bytes = out.take();
  unpacker in(bytes);
  in(stale);
  EXPECT_TRUE(stale == value);
  EXPECT_EQ(in.remaining(), 0);
  unpacker cut({bytes.data(), bytes.size() - 1});
  EXPECT_THROW(cut(stale), usage_error);
}

TEST(Packing, ValuesComeBackAsTheyWere) {
  expect_round_trip(3.5);
  expect_round_trip(std::string("caf\xc3\xa9\0x", 7), {"stale"});
  expect_round_trip(std::vector<bool>{true, false, true});
  expect_round_trip(std::vector<std::vector<int>>{{}, {1, 2}}, {{9}, {9}, {9}});
  expect_round_trip(counts{{"a", 1}, {"", 2}}, {{"stale", 3}});
  expect_round_trip(std::unordered_map<int, std::set<std::string>>{{1, {"x", "y"}}, {2, {}}});
  expect_round_trip(
      std::tuple<int, std::optional<std::string>, std::optional<std::string>>{1, "x", {}},
      {0, {}, "y"});
  expect_round_trip(std::array<std::string, 2>{"a", "b"});
  expect_round_trip(std::list<compressed_tile>{{2, {1.0, 2.0}}, {}});
  static_assert(!packable<int*> && !packable<std::string_view> &&
                !packable<std::vector<std::unique_ptr<int>>>);
}

TEST(Packing, AnAbsurdSizeIsRefusedBeforeAllocating) {
  packer out;
  out(std::uint64_t{1} << 60);
  const std::vector<std::byte> bytes = out.take();
  std::vector<double> values;
  EXPECT_THROW(unpacker{bytes}(values), usage_error);
}

} // namespace
} // namespace quiesce::testing
