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

TEST(Object, AMergeMayReturnItsResult) {
  checked_runtime rt;
  const auto merged = [&rt](auto value, auto op, auto body) {
    auto lent = rt.borrow_object(value);
    rt.task(reduce(lent, op)).run(body);
    lent.release();
    return value;
  };
  const auto append = [](std::string& text) { text += 'b'; };
  const std::string start = "a";
  EXPECT_EQ(merged(start, std::plus<>{}, append), "ab");
  EXPECT_EQ(merged(start, [](auto& total, auto& copy) { total += copy; }, append), "ab");
  EXPECT_EQ(
      merged(start, [](auto& total, auto& copy) -> auto& { return total += copy; }, append), "ab");
  EXPECT_EQ(merged(start, std::ranges::max, append), "b");
  EXPECT_EQ(merged(-9.0, maximum, [](double& most) { most = std::max(most, -3.0); }), -3);
  EXPECT_EQ(merged(2, std::multiplies<>{}, [](int& product) { product *= 3; }), 6);
}

template <class Body> constexpr bool copies(const Body&) {
  return detail::copies_an_argument<Body, std::span<int>, std::vector<int>&>(
      std::make_index_sequence<2>{});
}

TEST(Object, ABodyThatWouldChangeACopyIsFound) {
  EXPECT_TRUE(copies([](auto, auto all) { all.push_back(1); }));
  EXPECT_TRUE(copies([](std::span<int>, std::vector<int> all) { all.push_back(1); }));
  EXPECT_TRUE(
      copies([calls = 0](auto&&, std::vector<int> all) mutable { all.push_back(++calls); }));
  EXPECT_FALSE(copies([](auto, auto& all) { all.push_back(1); }));
  EXPECT_FALSE(copies([](auto, auto&& all) { all.push_back(1); }));
  EXPECT_FALSE(copies([](auto, const auto&) {}));
  EXPECT_FALSE(copies([](auto, std::span<int>) {}));
  EXPECT_FALSE(copies([](std::span<int>, std::vector<int>&) {}));
}

TEST(Object, ItsTypeNeedNotBePackable) {
  struct no_default {
    explicit no_default(int /*value*/) {}
  };
  struct sequence : std::vector<sequence> {};
  struct tree : std::map<std::string, tree> {};
  checked_runtime rt;
  rt.make_object<std::vector<no_default>>();
  rt.make_object<std::map<std::string, no_default>>();
  rt.make_object<std::optional<std::pair<std::string, no_default>>>();
  rt.make_object<std::pair<const int, std::string>>();
  rt.make_object<sequence>();
  rt.make_object<tree>();
  static_assert(!packable<std::vector<no_default>> && !packable<tree>);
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
