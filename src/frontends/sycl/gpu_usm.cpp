#include "frontends/sycl/gpu_usm.hpp"

#include "frontends/sycl/cleanup.hpp"
#include "frontends/sycl/queue.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace sycl::detail {
namespace {

using quiesce::allocation_kind;

/// How long an allocation waits for memory that is on its way back. The waits are timed, since the
/// commands in their way may be waiting for this thread.
constexpr std::chrono::seconds patience{10};

} // namespace

quiesce::allocation gpu_usm::allocate_or_throw(std::size_t bytes, allocation_kind kind) {
  try {
    return runtime_.allocate(bytes, place_, kind, std::chrono::seconds(0));
  } catch (const quiesce::out_of_memory&) {
    if (kind != allocation_kind::host && bytes > place_.memory) throw;
  }
  static_cast<void>(cleanup_group().finished().wait_for(patience));
  return runtime_.allocate(bytes, place_, kind, patience);
}

quiesce::allocation gpu_usm::allocate(std::size_t bytes, usm::alloc kind) try {
  quiesce::allocation memory =
      allocate_or_throw(bytes, kind == usm::alloc::host     ? allocation_kind::host
                               : kind == usm::alloc::shared ? allocation_kind::shared
                                                            : allocation_kind::device);
  if (kind != usm::alloc::host) bytes_held_ += bytes;
  return memory;
} catch (const quiesce::out_of_memory& refusal) {
  if (kind == usm::alloc::shared && owner_.is_cuda()) {
    fmt::print(stderr,
               "quiesce: {} bytes of shared USM are refused, because oversubscribing a GPU can "
               "hang it: {}\n",
               bytes, refusal.what());
  }
  return {};
}

void gpu_usm::release(quiesce::allocation memory) noexcept {
  const std::size_t bytes = memory.kind() == allocation_kind::host ? 0 : memory.size();
  const bool has_surplus = memory.reset();
  bytes_held_ -= bytes;
  if (!has_surplus || trim_is_due_.exchange(true)) return;
  const auto trim = [this] {
    trim_is_due_ = false;
    runtime_.trim_cache(place_);
  };
  try {
    after_earlier_commands(owner_, trim, "sycl::free", {});
  } catch (const quiesce::usage_error&) { // NOLINT(bugprone-empty-catch): the process is ending.
  }
}

} // namespace sycl::detail
