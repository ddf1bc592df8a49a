// Accesses that are settled at run time: lists of them, and sizes.
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

#include <complex>
#include <numeric>

namespace quiesce::testing {
namespace {

using ::testing::ElementsAre;

auto refused(const char* text) { return ThrowsMessage<usage_error>(HasSubstr(text)); }

TEST(AccessList, GivesItsDataInOrderAfterTheOtherArguments) {
  checked_runtime rt;
  const auto total = rt.make<long>(1);
  const data<int> twice = make_value(rt, 1);
  access_list list;
  for (int i = 0; i < 1000; ++i) list.push_back(read(i % 100 == 99 ? twice : make_value(rt, i)));
  list.push_back(update(twice));
  rt.task(write(total), list).run([](std::span<long> out, arguments inputs) {
    out[0] = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      out[0] += static_cast<long>(i) * inputs.array<const int>(i)[0];
    inputs.array<int>(1000)[0] = 2;
  });
  long expected = 1000;
  for (long i = 0; i < 1000; ++i) expected += i * (i % 100 == 99 ? 1 : i);
  EXPECT_EQ(rt.acquire(read(total))[0], expected);
  EXPECT_EQ(value_of(rt, twice), 2);
  rt.task(access_list{}).run([](arguments none) { EXPECT_EQ(none.size(), 0); }).wait();
}

TEST(AccessList, ElementsOfAnotherTypeAreRefusedEvenIfTheyHaveTheSize) {
  using complex = std::complex<float>;
  checked_runtime rt;
  std::vector<long> memory{1, 2, 3};
  const auto lent = rt.borrow(std::span(memory));
  const access_list list{read(make_value(rt, 7)), write(rt.make<complex>(2, 2).part(1, 1, 1, 1)),
                         read(lent.part(1, 2)), reduce(rt.make<double>(1)),
                         read(rt.make_object(1.0F))};
  rt.task(list)
      .run([](arguments all) {
        using pair = std::array<int, 2>;
        EXPECT_THAT([&] { return all.array<const float>(0); }, refused("int32_t and not float"));
        EXPECT_THAT([&] { return all.array<const unsigned>(0); }, refused("not uint32_t"));
        EXPECT_THAT([&] { return all.matrix<double>(1); },
                    refused("std::complex<float> and not double"));
        EXPECT_THAT([&] { return all.matrix<pair>(1); }, refused("not std::array<int, 2"));
        EXPECT_THAT([&] { return all.array<const double>(2); }, refused("int64_t and not double"));
        EXPECT_THAT([&] { return all.array<long>(3); }, refused("double and not int64_t"));
        EXPECT_THAT([&] { return all.object<const int>(4); }, refused("float and not int32_t"));
        EXPECT_EQ(all.matrix<const complex>(1).rows(), 1);
        EXPECT_EQ(all.array<const long long>(2).size(), 2);
      })
      .wait();
}

TEST(AccessList, AWrongViewOfAnArgumentIsRefused) {
  checked_runtime rt;
  const access_list list{read(make_value(rt, 1)), write(rt.make<float>(2, 3)),
                         update(rt.make_object<std::string>("text"))};
  rt.task(list)
      .run([](arguments all) {
        EXPECT_THAT([&] { return all.array<int>(0); }, refused("only reads it"));
        EXPECT_THAT([&] { return all.array<const double>(0); }, refused("have 4 bytes and not 8"));
        EXPECT_THAT([&] { return all.array<float>(1); }, refused("it is a matrix"));
        EXPECT_THAT([&] { return all.array<char>(2); }, refused("it is an object"));
        EXPECT_THAT([&] { return all.array<char>(3); }, refused("the list has 3"));
        using same_size = std::array<char, sizeof(std::string)>;
        EXPECT_THAT([&] { return all.object<same_size>(2); }, refused("of another type"));
        EXPECT_EQ(all.object<const std::string>(2), "text");
        EXPECT_EQ(all.matrix<float>(1).columns(), 3);
        EXPECT_EQ(all.object<std::string>(2), "text");
      })
      .wait();
}

TEST(Resize, LaterTasksSeeTheSizeThatTheBodySet) {
  const sim::machine machine;
  checked_runtime rt{{.devices = "cpu,sim:0"}};
  const auto list = rt.make<int>(0);
  const auto total = rt.make<int>(1);
  for (const int size : {1000, 3, 0, 70000}) {
    rt.task(resize(list)).run([size](resizable<int> out) {
      EXPECT_EQ(out.size(), 0);
      for (int i = 0; i < size; ++i) out.push_back(i % 2);
    });
    sim::with_kernel(rt.task(update(list), write(total)), [](auto in, auto out) {
      out.data()[0] =
          std::accumulate(in.data(), in.data() + in.size(), static_cast<int>(in.size()));
    }).submit();
    EXPECT_EQ(value_of(rt, total), size + (size / 2));
    EXPECT_EQ(list.size(), size);
  }
}

TEST(Resize, KeepsTheFirstElements) {
  checked_runtime rt{{.check = true}};
  const data<int> x = make_value(rt, 9);
  rt.task(resize(x)).run([](resizable<int> out) {
    const std::span<int> all = out.resize(1000);
    std::iota(all.begin(), all.end(), 0);
    out.resize(100000);
    out.resize(3);
    EXPECT_THROW(out.resize(SIZE_MAX / 2), out_of_memory);
  });
  EXPECT_THAT(rt.acquire(read(x)), ElementsAre(0, 1, 2));
}

TEST(Resize, TheArrayActsAsAContainer) {
  checked_runtime rt;
  const auto x = rt.make<int>(0);
  rt.task(resize(x)).run([](resizable<int> out) {
    EXPECT_EQ(out.begin(), out.end());
    std::ranges::copy(std::array{3, 1, 2}, std::back_inserter(out));
    std::ranges::sort(out);
    out[0] = 7;
  });
  EXPECT_THAT(rt.acquire(read(x)), ElementsAre(7, 2, 3));
}

TEST(Resize, WhatNeedsAFixedSizeIsRefused) {
  checked_runtime rt;
  std::vector<int> memory(2);
  const auto lent = rt.borrow(std::span{memory});
  const auto cut = rt.make<int>(2);
  const data<int> x = make_value(rt, 1);
  EXPECT_THAT([&] { rt.task(resize(lent)).run(nothing); }, refused("it is a loan"));
  EXPECT_THAT([&] { rt.task(resize(cut.part(0, 1))).run(nothing); }, refused("is a part"));
  EXPECT_THAT([&] { rt.task(resize(cut)).run(nothing); }, refused("has had parts"));
  EXPECT_THAT([&] { rt.task(read(x), resize(x)).run(nothing); }, refused("cannot name it twice"));
  rt.task(resize(x)).run(nothing);
  EXPECT_THAT([&] { return x.part(0, 0); }, refused("tasks resize it"));
  EXPECT_THAT([&] { rt.task(reduce(x)).run(nothing); }, refused("tasks resize it"));
}

} // namespace
} // namespace quiesce::testing
