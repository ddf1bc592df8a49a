// Building, caching and launching kernels.
#include "backends/opencl/fixture.hpp"
#include "backends/opencl/programs.hpp"

#include <complex>
#include <numeric>

namespace quiesce::testing {
namespace {

using opencl::array;
using opencl::context;
using opencl::grid;
using ::testing::Each;
using ::testing::ElementsAre;

constexpr std::string_view source = R"(
  #ifndef STEP
  #define STEP 1
  #endif
  kernel void add(int times, QS_ARRAY(int, x)) {
    if (get_global_id(0) < x_size) QS_AT(x, get_global_id(0)) += times * STEP;
  }
  typedef struct { char bias; short scale; } terms;
  kernel void total(QS_ARRAY(const char, x), local int* partial, terms t, QS_ARRAY(int, sum)) {
    const size_t i = get_global_id(0);
    partial[get_local_id(0)] = i < x_size ? QS_DATA(x)[i] * t.scale + t.bias : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0) return;
    for (size_t k = 0; k < get_local_size(0); ++k) atomic_add(QS_DATA(sum), partial[k]);
  })";
constexpr opencl::kernel add{source, "add"};

TEST_F(OpenCl, AKernelTakesUnalignedPartsLocalMemoryAndStructures) {
  struct terms {
    char bias;
    short scale;
  };
  checked_runtime rt{{.devices = one}};
  std::vector<char> memory(120);
  std::iota(memory.begin(), memory.end(), 0);
  const auto bytes = rt.borrow(std::span{memory});
  const data<int> sum = make_value(rt, 0);
  rt.task(update(bytes)).opencl(nothing).submit();
  rt.task(read(bytes.part(3, 101)), update(sum))
      .opencl([](context& c, array<const char> x, array<int> out) {
        c.launch({source, "total"}, grid(x.size()).in_groups(16), x, opencl::local<int>{16},
                 terms{1, 2}, out);
      })
      .submit();
  EXPECT_EQ(value_of(rt, sum), (2 * (3 + 103) * 101 / 2) + 101);
}

TEST_F(OpenCl, ABodyMayCallOpenClItself) {
  checked_runtime rt{{.devices = one}};
  std::vector<int> memory(4);
  auto x = rt.borrow(std::span{memory});
  rt.task(update(x)).opencl(nothing).submit();
  rt.task(write(x.part(1, 2)))
      .opencl([](context& c, array<int> v) {
        EXPECT_EQ(c.native_device(), hardware_under_test().id);
        EXPECT_EQ(c.native_context(), hardware_under_test().context());
        const int seven = 7;
        opencl::api().clEnqueueFillBuffer(c.queue(), v.buffer(), &seven, sizeof seven,
                                          v.offset() * sizeof(int), v.size() * sizeof(int), 0,
                                          nullptr, nullptr);
      })
      .submit();
  x.release();
  EXPECT_THAT(memory, ElementsAre(0, 7, 7, 0));
}

TEST_F(OpenCl, AFailedBuildShowsItsLogAndFailsOnlyItsTasks) {
  checked_runtime rt{{.devices = one}};
  const auto launching = [&rt](opencl::kernel code) {
    return [&rt, code] {
      rt.task().opencl([code](context& c) { c.launch(code, 1); }).submit().wait();
    };
  };
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(launching({"\nkernel void broken() { no_such_name = 1; }", "broken"}),
                ThrowsMessage<device_error>(
                    AllOf(HasSubstr("\"broken\""), HasSubstr("no_such_name"),
                          ::testing::AnyOf(HasSubstr(":2:"), AllOf(HasSubstr("counts 8 lines"),
                                                                   HasSubstr(":10:"))))));
  }
  EXPECT_THAT(launching({source, "add", "-no-such-option"}),
              ThrowsMessage<device_error>(HasSubstr("-no-such-option")));
  const data<int> x = make_value(rt, 0);
  rt.task(update(x)).opencl([](context& c, array<int> v) { c.launch(add, 1, 5, v); }).submit();
  EXPECT_EQ(value_of(rt, x), 5);
}

TEST_F(OpenCl, AProgramIsBuiltOnceForEachSourceAndOptions) {
  opencl::hardware& device = hardware_under_test();
  std::array<cl_program, 4> built{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(built.size());
    for (cl_program& each : built) {
      threads.emplace_back(
          [&] { each = opencl::program_for(device, {std::string(source), "total"}); });
    }
  }
  EXPECT_THAT(built, Each(opencl::program_for(device, add)));

  checked_runtime rt{{.devices = one}};
  const data<int> x = make_value(rt, 0);
  rt.task(update(x))
      .opencl([](context& c, array<int> v) {
        // The texts change at one address.
        std::string options = "-DSTEP=10";
        std::string text(source);
        c.launch({text, "add", options}, 1, 1, v);
        options.back() = '1';
        c.launch({text, "add", options}, 1, 1, v);
        text[text.find("times * STEP") + 6] = '+';
        c.launch({text, "add", options}, 1, 1, v);
      })
      .submit();
  EXPECT_EQ(value_of(rt, x), 10 + 11 + 12);
}

TEST_F(OpenCl, BodiesThatBlockOnSeveralDevicesKeepTheirOwnArguments) {
  checked_runtime rt{{.threads = 2, .devices = one + "," + one}};
  std::vector<data<int>> all(20);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = make_value(rt, 0);
    rt.task(update(all[i]))
        .on(rt.devices()[1 + (i % 2)])
        .opencl([&rt, times = static_cast<int>(i)](context& c, array<int> v) {
          c.launch(add, 1, times, v);
          const auto child = [](context& inner, array<int> w) { inner.launch(add, 1, -1, w); };
          rt.task(update(make_value(rt, 0))).opencl(child).submit().wait();
          c.launch(add, 1, times, v);
        })
        .submit();
  }
  for (std::size_t i = 0; i < all.size(); ++i) EXPECT_EQ(value_of(rt, all[i]), 2 * i);
}

TEST_F(OpenCl, ABadLaunchIsExplainedAndEnqueuesNothing) {
  checked_runtime rt{{.devices = one}};
  const data<int> x = make_value(rt, 0);
  const auto misuse = [](const char* words) {
    return ThrowsMessage<usage_error>(HasSubstr(words));
  };
  const auto body = [&](context& c, array<int> v) {
    const std::uint64_t word = 8;
    EXPECT_THAT([&] { c.launch({source, "absent"}, 1); }, misuse("no kernel \"absent\""));
    EXPECT_THAT([&] { c.launch(add, 1, v); }, misuse("has 4 parameters, and its arguments make 3"));
    EXPECT_THAT([&] { c.launch(add, 1, v, 1); }, misuse("argument 1"));
    EXPECT_THAT([&] { c.launch(add, 1, word, v); }, misuse("argument 1"));
    EXPECT_THAT([&] { c.launch(add, 1, 1, word, word, word); }, misuse("argument 2"));
    EXPECT_THAT([&] { c.launch(add, 1, opencl::local<int>{1}, v); }, misuse("local memory"));
    EXPECT_THAT([&] { c.launch(add, grid(1).in_groups(0), 1, v); }, misuse("groups of 0"));
    EXPECT_THAT([&] { c.launch(add, grid(SIZE_MAX).in_groups(2), 1, v); }, misuse("groups of 2"));
    EXPECT_THAT([&] { c.launch(add, grid(1).in_groups(1 << 20), 1, v); },
                ThrowsMessage<device_error>(HasSubstr("launching kernel \"add\"")));
    EXPECT_THROW(c.scratch<int>(SIZE_MAX / 2), out_of_memory);
    EXPECT_TRUE(c.scratch<int>(0).empty());
    c.launch(add, {1, 0}, 1, v);
  };
  rt.task(update(x)).opencl(body).submit();
  EXPECT_EQ(value_of(rt, x), 0);
}

constexpr std::string_view typed_source = R"(
  typedef float real;
  typedef struct { int a, b; } pair;
  kernel void plain(uint n, float2 z, QS_ARRAY(float, x)) { QS_AT(x, 0) += n * z.x + z.y; }
  kernel void named(real a, pair p, local real* room, QS_ARRAY(real, x)) {
    QS_AT(x, 0) += a * p.a + p.b;
  }
  kernel void vectors(QS_ARRAY(float2, x)) {})";

TEST_F(OpenCl, AnArgumentOfAnotherTypeIsRefusedEvenIfItHasTheSize) {
  struct pair {
    int a, b;
  };
  using complex = std::complex<float>;
  checked_runtime rt{{.devices = one}};
  const data<int> integers = make_value(rt, 7);
  const data<float> x = rt.make<float>(1);
  rt.acquire(write(x))[0] = 0;
  const auto body = [](context& c, array<int> wrong, array<float> v) {
    const auto expect_refusal = [&c](const char* words, const char* name, auto... arguments) {
      try {
        c.launch({typed_source, name}, 1, arguments...);
        ADD_FAILURE() << words;
      } catch (const usage_error& error) {
        EXPECT_THAT(error.what(), HasSubstr(words));
      }
    };
    const opencl::local<float> room{1};
    const complex z{2, 1};
    expect_refusal("takes float for argument 3, and is given int32_t", "plain", 1U, z, wrong);
    expect_refusal("takes uint for argument 1, and is given float", "plain", 1.0F, z, v);
    expect_refusal("takes uint for argument 1", "plain", -1, z, v);
    expect_refusal("takes float2 for argument 2, and is given double", "plain", 1U, 1.0, v);
    expect_refusal("is given 2 x int32_t", "plain", 1U, std::array{1, 2}, v);
    expect_refusal("is given 2 x int32_t", "plain", 1U, cl_int2{}, v);
    expect_refusal("takes real for argument 1", "named", 1, pair{}, room, v);
    expect_refusal("takes pair for argument 2", "named", 1.0F, 1.0, room, v);
    expect_refusal("takes real for argument 3", "named", 1.0F, pair{}, opencl::local<short>{1}, v);
    expect_refusal("takes real for argument 4", "named", 1.0F, pair{}, room, wrong);
    expect_refusal("takes float2 for argument 1", "vectors", v);
    c.launch({typed_source, "plain"}, 1, 3, z, v);
    c.launch({typed_source, "plain"}, 1, 5U, cl_float2{{2, 0}}, v);
    c.launch({typed_source, "named"}, 1, 10.0F, pair{10, 3}, room, v);
  };
  rt.task(update(integers), update(x)).opencl(body).submit();
  EXPECT_EQ(rt.acquire(read(x))[0], 7 + 10 + 103);
}

[[noreturn]] void exit_with_kernels_pending(const std::string& device) {
  runtime rt({.devices = device});
  const data<int> x = make_value(rt, 0);
  for (int i = 0; i < 5; ++i) {
    rt.task(update(x))
        .opencl([&rt](context& c, array<int> v) {
          until_waiting(rt, "exit");
          target::dawdle(c, 20ms);
          c.launch(add, 1, 1, v);
        })
        .submit();
  }
  rt.task(read(x)).run([](std::span<const int> v) { std::fprintf(stderr, "result %d\n", v[0]); });
  std::exit(7);
}

TEST_F(OpenCl, ExitFinishesPendingKernels) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_kernels_pending(one), ::testing::ExitedWithCode(7), "^result 5\n$");
}

} // namespace
} // namespace quiesce::testing
