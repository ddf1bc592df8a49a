// The GPU's array kernels compile, and are kept on disk. None of this needs a GPU.
#include "frontends/array/cuda/compiler.hpp"
#include "frontends/array/cuda/disk_cache.hpp"
#include "frontends/array/cuda/source.hpp"
#include "support/scratch_folder.hpp"
#include "support/subprocess.hpp"

#include <quiesce/error.hpp>

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

namespace quiesce::arrays::gpu {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

constexpr int hopper = 90;
constexpr std::string_view elf_magic = "\177ELF";

class GpuSource : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  GpuSource() { setenv("QUIESCE_CACHE", cache.c_str(), 1); }

  fs::path only_file() const { return fs::directory_iterator(cache)->path(); }

  scratch_folder folder;
  fs::path cache = folder / "cache";
};

/// It has every instruction that takes `type`, over two dimensions.
kernel with_all_operations(dtype type) {
  kernel work;
  work.shape = {3, 5};
  work.operands = {{0, 0}, {1, 0}};
  work.constants.push_back({});
  work.code = {{op::load, type, type, 1, {}},
               {op::constant, type, type, 0, {}},
               {op::position, dtype::int64, dtype::int64, 1, {}},
               {op::wrap_index, dtype::int64, dtype::int64, 0, {2, 2}},
               {op::gather, type, dtype::int64, 1, {3}},
               {op::equal, dtype::boolean, dtype::int64, 0, {2, 3}},
               {op::where, type, type, 0, {5, 0, 4}}};
  for (op code = op::abs; code <= op::trunc; code = static_cast<op>(static_cast<int>(code) + 1)) {
    if (accepts(code, type) && computed_in(code, type) == type)
      work.code.push_back({code, result_of(code, type), type, 0, {0, 1}});
  }
  if (!is_complex(type) && type != dtype::float16)
    work.code.push_back({op::search_left, dtype::int64, type, 1, {0, 2}});
  if (kind_of(type) == kind::signed_integer)
    work.code.push_back({op::exponent, type, type, 0, {0}});
  for (std::size_t number = 0; number < dtype_count; ++number) {
    const auto to = static_cast<dtype>(number);
    if (converts_directly(type, to)) work.code.push_back({op::copy, to, type, 0, {0}});
  }
  work.value = 6;
  work.offsets = 3;
  return work;
}

TEST_F(GpuSource, EveryOperationCompilesForEveryTypeAndSink) {
  for (std::size_t i = 0; i < dtype_count; ++i) {
    kernel work = with_all_operations(static_cast<dtype>(i));
    work.output = std::array{sink::store, sink::scatter, sink::fold}[i % 3];
    work.fold.code = i < 8 ? op::add : op::multiply;
    work.fold.across = i % 2 == 0;
    work.fold.outer_rank = i / 5;
    EXPECT_THAT(compile(kernel_source(work), hopper), StartsWith(elf_magic));
  }
}

TEST_F(GpuSource, AScatterFoldsByAtomicsOrBySwapping) {
  for (const auto& [code, type] : {std::pair{op::add, dtype::float64},
                                   {op::add, dtype::int64},
                                   {op::add, dtype::complex64},
                                   {op::maximum, dtype::float32}}) {
    kernel work = with_all_operations(type);
    work.code.resize(work.value + 1U);
    work.output = sink::scatter_fold;
    work.fold.code = code;
    EXPECT_THAT(compile(kernel_source(work), hopper), StartsWith(elf_magic));
  }
}

TEST_F(GpuSource, ScansAndTheSortCompile) {
  EXPECT_THAT(compile(scan_source(op::add, dtype::int8), hopper), StartsWith(elf_magic));
  EXPECT_THAT(compile(scan_source(op::multiply, dtype::complex128), hopper), StartsWith(elf_magic));
  EXPECT_THAT(compile(sort_source(), hopper), StartsWith(elf_magic));
}

TEST_F(GpuSource, AnErrorHasTheCompilersWords) {
  EXPECT_THAT([] { compile("int x = missing;", hopper); },
              ThrowsMessage<device_error>(HasSubstr("\"missing\" is undefined")));
}

TEST_F(GpuSource, AGpuThatNvrtcDoesNotKnowGetsPtxThatCannotBeContracted) {
  const std::string source =
      "extern \"C\" __global__ void run(float* x) { *x = x[1] * x[2] + x[3]; }";
  EXPECT_THAT(compile(source, hopper + 1),
              AllOf(HasSubstr(".target sm_90"), HasSubstr("mul.rn.f32"), HasSubstr("add.rn.f32")));
  EXPECT_THAT(compile(source, 990), HasSubstr(".entry run"));
  EXPECT_THAT([&] { compile(source, 20); }, ThrowsMessage<device_error>(HasSubstr("sm_20")));
}

TEST_F(GpuSource, NvrtcWorksFromTheToolkitsFolderAlone) {
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  ASSERT_NE(dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader), 0);
  const auto [status, output] = quiesce::testing::run_process(
      fmt::format("env -u LD_LIBRARY_PATH '{}' --inhibit-cache '{}' --gtest_filter='*.AGpuThat*'",
                  loader.dli_fname, fs::read_symlink("/proc/self/exe").native()));
  if (status == 127)
    GTEST_SKIP() << "needs standard-libdirs: the loader finds a library only through its cache: "
                 << output;
  EXPECT_THAT(output, HasSubstr("[  PASSED  ] 1 test"));
}

TEST_F(GpuSource, AKernelIsCompiledOnceAndAgainIfItsFileIsDamaged) {
  const std::string code = compile(sort_source(), hopper);
  const auto long_ago = fs::last_write_time(only_file()) - std::chrono::hours(1);
  fs::last_write_time(only_file(), long_ago);
  EXPECT_EQ(compile(sort_source(), hopper), code);
  EXPECT_EQ(fs::last_write_time(only_file()), long_ago);

  const std::uintmax_t size = fs::file_size(only_file());
  fs::resize_file(only_file(), size - 1);
  EXPECT_EQ(compile(sort_source(), hopper), code);
  EXPECT_EQ(fs::file_size(only_file()), size);
  EXPECT_NE(compile(sort_source(), 80), code);
}

/// A file that takes no room on the disk, and was last touched `days` ago.
void plant(const fs::path& file, std::uintmax_t bytes, int days) {
  std::ofstream(file, std::ios::app).close();
  fs::resize_file(file, bytes);
  const timespec then{std::time(nullptr) - (std::time_t{days} * 86400), 0};
  utimensat(AT_FDCWD, file.c_str(), std::array{then, then}.data(), 0);
}

TEST_F(GpuSource, TheCacheDropsWhatHasGoneUnusedForLongestAndNothingOfTheUsers) {
  keep_cached("old but used", "code");
  plant(only_file(), fs::file_size(only_file()), 100);
  const auto kernel_of_age = [this](int days) {
    return cache / fmt::format("{:016x}.kernel", days);
  };
  for (int days = 1; days <= 6; ++days) plant(kernel_of_age(days), most_cached_bytes / 4, days);
  plant(cache / "thesis.kernel", most_cached_bytes, 200);
  plant(cache / "0123456789abcdef.1.part", 1, 1);
  plant(cache / "0123456789abcdef.2.part", 1, 0);
  EXPECT_EQ(find_cached("old but used"), "code");

  keep_cached("new", "code");
  for (int days = 1; days <= 6; ++days) EXPECT_EQ(fs::exists(kernel_of_age(days)), days <= 3);
  EXPECT_EQ(find_cached("old but used"), "code");
  EXPECT_EQ(find_cached("new"), "code");
  EXPECT_TRUE(fs::exists(cache / "thesis.kernel"));
  EXPECT_FALSE(fs::exists(cache / "0123456789abcdef.1.part"));
  EXPECT_TRUE(fs::exists(cache / "0123456789abcdef.2.part"));
}

TEST_F(GpuSource, WritersThatTrimAtOnceKeepTheBoundAndReadOnlyWholeKernels) {
  fs::create_directories(cache);
  for (int i = 0; i < 256; ++i)
    plant(cache / fmt::format("{:016x}.kernel", i), most_cached_bytes / 256, 1);
  const auto write_and_read = [] {
    for (char letter = 'a'; letter <= 'p'; ++letter) {
      const std::string code(std::size_t{300} << 10, letter);
      keep_cached({letter}, code);
      EXPECT_TRUE(find_cached({letter}) == code);
    }
  };
  {
    const std::array writers{std::jthread(write_and_read), std::jthread(write_and_read),
                             std::jthread(write_and_read)};
  }
  std::uintmax_t total = 0;
  for (const fs::directory_entry& each : fs::directory_iterator(cache)) total += each.file_size();
  EXPECT_LE(total, most_cached_bytes);
  EXPECT_GT(total, most_cached_bytes / 2);
}

TEST_F(GpuSource, ACacheThatIsOffOrCannotBeWrittenKeepsNothing) {
  std::ofstream(cache) << "a file is in the way";
  keep_cached("key", "code");
  EXPECT_EQ(find_cached("key"), std::nullopt);
  setenv("QUIESCE_CACHE", "", 1);
  keep_cached("key", "code");
  EXPECT_EQ(find_cached("key"), std::nullopt);
}

} // namespace
} // namespace quiesce::arrays::gpu
