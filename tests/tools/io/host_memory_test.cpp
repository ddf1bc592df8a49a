// The refusal of what does not fit in memory.
#include "tools/io/buffer.hpp"
#include "tools/io/host_memory.hpp"
#include "tools/io/samples.hpp"

#include <gmock/gmock.h>

namespace quiesce::io {
namespace {

TEST(host_memory, refuses_with_both_sizes) {
  EXPECT_THAT(error_from([] { require_memory(0x1p60, "this"); }),
              testing::MatchesRegex("this needs 1 EiB of memory, but only .*iB is available"));
}

} // namespace
} // namespace quiesce::io
