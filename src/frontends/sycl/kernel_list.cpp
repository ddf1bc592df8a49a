#include "frontends/sycl/attributes.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/process_wide.hpp"

#include <sycl/detail/runtime/kernel_id.hpp>

#include <fmt/format.h>

#include <map>

namespace sycl {

namespace detail {
namespace {

struct kernel_list {
  std::multimap<const kernel_record*, const kernel_listing*> listings;
};

/// One for a GPU if there is one; null if the program has no such kernel.
const kernel_listing* find_listing(const kernel_record& kernel) {
  const process_wide<kernel_list> all;
  const kernel_listing* found = nullptr;
  for (auto [each, end] = all->listings.equal_range(&kernel); each != end; ++each) {
    if (!found || each->second->compiled) found = each->second;
  }
  return found;
}

} // namespace

kernel_listing::kernel_listing(const kernel_record& kernel, attribute_getter required,
                               gpu_kernel* for_gpus)
    : attributes(required), compiled(for_gpus), kernel_(kernel) {
  process_wide<kernel_list>()->listings.emplace(&kernel, this);
}

kernel_listing::~kernel_listing() {
  const process_wide<kernel_list> all;
  auto own = all->listings.lower_bound(&kernel_);
  while (own->second != this) ++own;
  all->listings.erase(own);
}

kernel_attributes attributes_of(const kernel_record& kernel) {
  const kernel_listing* const listed = find_listing(kernel);
  return listed ? listed->attributes() : kernel_attributes();
}

std::size_t largest_group(const kernel_record& kernel, const device& on) {
  const kernel_listing* const listed = find_listing(kernel);
  if (listed && !unmet_requirement(listed->attributes(), on).empty()) return 0;
  gpu_device* const gpu = gpu_of(on);
  if (!gpu) return max_group_size;
  if (!listed || !listed->compiled) return 0;
  return translated([&] { return gpu->largest_group(*listed->compiled); });
}

std::size_t resident_groups(const kernel_record& kernel, const device& on, std::size_t items,
                            std::size_t local_bytes) {
  if (items > largest_group(kernel, on) ||
      local_bytes > on.get_info<info::device::local_mem_size>()) {
    return 0;
  }
  gpu_device* const gpu = gpu_of(on);
  if (!gpu) return on.get_info<info::device::max_compute_units>();
  return translated(
      [&] { return gpu->resident_groups(*find_listing(kernel)->compiled, items, local_bytes); });
}

void check_listed(const kernel_record& kernel) {
  if (find_listing(kernel)) return;
  throw exception(errc::runtime, fmt::format("the program has no kernel named {}", kernel.name));
}

} // namespace detail

std::vector<kernel_id> get_kernel_ids() {
  std::vector<kernel_id> ids;
  const detail::process_wide<detail::kernel_list> all;
  for (const auto& [kernel, listing] : all->listings) {
    const auto id = detail::internals::make<kernel_id>(kernel);
    if (ids.empty() || ids.back() != id) ids.push_back(id);
  }
  return ids;
}

} // namespace sycl
