// The fragments of the manual that need only the runtime.
#include <quiesce/quiesce.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace qs = quiesce;

namespace {

using testing::Each;
using testing::ElementsAre;

struct tile {
  int rank = 0;
  std::vector<double> factors;
};

template <class T> qs::data<T> make(qs::runtime& rt, std::initializer_list<T> values) {
  const qs::data<T> made = rt.make<T>(values.size());
  std::ranges::copy(values, rt.acquire(qs::write(made)).begin());
  return made;
}

template <class T> std::vector<T> contents(qs::runtime& rt, const qs::data<T>& x) {
  const auto view = rt.acquire(qs::read(x));
  return {view.begin(), view.end()};
}

} // namespace

#include "data_5.inc"

namespace {

TEST(Manual, ALoanAndAnError) {
  qs::runtime rt;
  testing::internal::CaptureStdout();
#include "tutorial_2.inc"
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "negative input\n");
}

TEST(Manual, EverySettingOfATask) {
  qs::runtime rt;
  qs::group group(rt);
  const auto x = make(rt, {1.0});
  const auto y = make(rt, {2.0});
  const std::size_t n = 1;
  const qs::event earlier = rt.task().run([] {});
#include "reference_1.inc"
  group.wait();
  EXPECT_EQ(e.status(), qs::status::done);
}

TEST(Manual, APartWithAHalo) {
  qs::runtime rt;
  const auto from = make(rt, {1.0, 2.0, 5.0, 10.0});
  const auto to = make(rt, {0.0, 0.0, 0.0, 0.0});
  const std::size_t first = 1;
  const std::size_t size = 2;
#include "data_1.inc"
  EXPECT_THAT(contents(rt, to), ElementsAre(0, 3, 6, 0));
}

TEST(Manual, AReduction) {
  qs::runtime rt;
  const auto x = rt.make<double>(640);
  std::ranges::fill(rt.acquire(qs::write(x)), 0.5);
  const auto total = rt.make<double>(1);
#include "data_2.inc"
  EXPECT_THAT(contents(rt, total), ElementsAre(320));
}

TEST(Manual, AListOfAccesses) {
  qs::runtime rt;
  const std::vector neighbours{make(rt, {1.0}), make(rt, {2.0})};
  const auto y = make(rt, {4.0});
#include "data_3.inc"
  EXPECT_THAT(contents(rt, y), ElementsAre(7));
}

TEST(Manual, AResize) {
  qs::runtime rt;
  const auto x = make(rt, {1.0, -1.0, 2.0});
#include "data_4.inc"
  EXPECT_THAT(contents(rt, found), ElementsAre(0, 2));
}

TEST(Manual, APackingLetsTheCheckSeeAChange) {
  qs::runtime rt{{.check = true}};
  const auto x = rt.make_object(tile{1, {2.0}});
  const auto cheat = [](const tile& t) { const_cast<tile&>(t).factors[0] = 3; };
  EXPECT_THROW(rt.task(qs::read(x)).run(cheat).wait(), qs::usage_error);
}

TEST(Manual, AParallelLoop) {
  qs::runtime rt;
  const auto y = make(rt, {1.0, 2.0, 3.0});
#include "data_6.inc"
  EXPECT_THAT(contents(rt, y), ElementsAre(2, 4, 6));
}

TEST(Manual, StarPusCallsInOurs) {
  qs::runtime rt;
#include "moving_1.inc"
  EXPECT_THAT(values, Each(6));
}

TEST(Manual, AnOpenClBody) {
  const char* const named = std::getenv("QUIESCE_TEST_OPENCL");
  const char* const device = named ? named : "opencl:0";
  const auto is_there = [device](const qs::device_finding& each) { return each.name == device; };
  if (std::ranges::none_of(qs::find_devices(), is_there)) GTEST_SKIP() << "needs opencl";
  qs::runtime rt{{.devices = device}};
  const auto x = make(rt, {1.0F, 2.0F});
  const auto y = make(rt, {10.0F, 20.0F});
#include "opencl_1.inc"
  EXPECT_THAT(contents(rt, y), ElementsAre(12, 24));
}

} // namespace
