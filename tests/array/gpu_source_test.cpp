// The GPU's array kernels compile, and are kept on disk. None of this needs a GPU.
#include "array/cuda/compiler.hpp"
#include "array/cuda/disk_cache.hpp"
#include "array/cuda/source.hpp"
#include "support/scratch_folder.hpp"

#include <quiesce/error.hpp>

#include <gmock/gmock.h>

#include <fstream>

namespace quiesce::arrays::gpu {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr int hopper = 90;
constexpr std::string_view elf_magic = "\177ELF";

class GpuSource : public testing::Test { // NOLINT(readability-identifier-naming)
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
               {op::equal, dtype::boolean, type, 0, {0, 1}},
               {op::where, type, type, 0, {5, 0, 4}}};
  for (op code = op::abs; code <= op::trunc; code = static_cast<op>(static_cast<int>(code) + 1)) {
    if (accepts(code, type)) work.code.push_back({code, result_of(code, type), type, 0, {0, 1}});
  }
  if (!is_complex(type)) work.code.push_back({op::search_left, dtype::int64, type, 1, {0, 2}});
  if (kind_of(type) == kind::signed_integer)
    work.code.push_back({op::exponent, type, type, 0, {0}});
  for (std::size_t to = 0; to < dtype_count; ++to)
    work.code.push_back({op::copy, static_cast<dtype>(to), type, 0, {0}});
  work.value = 6;
  work.offsets = 3;
  return work;
}

TEST_F(GpuSource, EveryOperationCompilesForEveryTypeAndSink) {
  for (std::size_t i = 0; i < dtype_count; ++i) {
    kernel work = with_all_operations(static_cast<dtype>(i));
    work.output = static_cast<sink>(i % 3);
    work.fold.code = i < 8 ? op::add : op::multiply;
    work.fold.across = i % 2 == 0;
    work.fold.outer_rank = i / 5;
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
