#include "frontends/sycl/plug_ins.hpp"

#include "frontends/sycl/async_errors.hpp"

#include <sycl/detail/runtime/unloading.hpp>

#include <quiesce/plugin.hpp>

namespace sycl::detail {
namespace {

/// Some library has submitted a task when it was too late to pin it.
constinit std::atomic<bool> any_is_unpinned{false};

} // namespace

void keep_submitter_loaded(quiesce::runtime& runtime, const quiesce::event& task,
                           quiesce::location where) {
  if (!quiesce::keep_loaded(runtime, where.file, task)) any_is_unpinned = true;
}

void before_unloading(const void* address) noexcept {
  if (!any_is_unpinned) return;
  quiesce::before_unloading(address);
  async_errors::outlive(quiesce::detail::object_holding(address)->memory);
}

} // namespace sycl::detail
