// Kernel attributes. g++ cannot show them to a library, and most are only hints or promises. A
// required sub-group size changes results, so a macro has the compiler check it.
#pragma once

#include <sycl/detail/kernel/work_group.hpp>

namespace sycl::detail {

template <std::size_t Required> struct required_sub_group {
  static_assert(Required == sub_group_size,
                "a kernel requires another sub-group size than the program's, which is 32 unless "
                "all of it is built with -DQUIESCE_SYCL_SUB_GROUP_SIZE=n");
  static constexpr std::size_t alignment = 16;
};

} // namespace sycl::detail

#define reqd_sub_group_size(...)                                                                   \
  reqd_sub_group_size(__VA_ARGS__),                                                                \
      gnu::aligned(::sycl::detail::required_sub_group<(__VA_ARGS__)>::alignment)
