// Finds the devices' copies of device globals.
#include "frontends/sycl/process_wide.hpp"
#include "frontends/sycl/queue.hpp"

#include <sycl/detail/queue/device_global_listing.hpp>
#include <sycl/detail/queue/usm.hpp>

#include <fmt/format.h>

#include <map>

namespace sycl {

namespace detail {
namespace {

struct listed_global {
  global_locator locate;
  std::map<const gpu_device*, const void*> copies;
};
using global_list = std::map<const void*, listed_global>;

/// The first call for a GPU waits for a kernel, which no command of the program's holds back.
const void* copy_on_gpu(const command_group& group, const void* on_host) {
  const gpu_device* const gpu = group.queue.gpu;
  if (!gpu->is_cuda())
    group.refuse(errc::feature_not_supported,
                 "copies a device_global, and OpenCL devices have none");
  global_locator locate = nullptr;
  {
    const process_wide<global_list> all;
    if (const auto listed = all->find(on_host); listed != all->end()) {
      if (listed->second.copies.contains(gpu)) return listed->second.copies[gpu];
      locate = listed->second.locate;
    }
  }
  if (!locate) {
    group.refuse(errc::invalid,
                 "copies a device_global that the GPU does not have; compile its file with "
                 "quiesce-c++ --gpu, and declare it without a macro or an alias for its type");
  }
  queue own(group.queue.owner, group.queue.target);
  std::vector<const void*, usm_allocator<const void*, usm::alloc::host>> found(1, nullptr, own);
  locate(own, found.data());
  own.wait_and_throw(group.where);
  return process_wide<global_list>()->at(on_host).copies[gpu] = found.front();
}

} // namespace

bool add_device_global(const void* on_host, global_locator locate) {
  // A library that has been unloaded may have had a variable at the same address.
  process_wide<global_list>()->insert_or_assign(on_host, listed_global{locate, {}});
  return true;
}

} // namespace detail

std::byte* handler::part_of_global(const void* on_host, std::size_t size, std::size_t offset,
                                   std::size_t bytes) const {
  if (offset > size || bytes > size - offset) {
    state_.refuse(errc::invalid,
                  fmt::format("copies {} bytes at offset {} of a device_global that has {}", bytes,
                              offset, size));
  }
  const void* const first = state_.queue.gpu ? detail::copy_on_gpu(state_, on_host) : on_host;
  return static_cast<std::byte*>(const_cast<void*>(first)) + offset;
}

} // namespace sycl
