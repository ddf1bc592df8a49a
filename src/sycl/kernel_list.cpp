#include "sycl/errors.hpp"
#include "sycl/gpu_device.hpp"
#include "sycl/process_wide.hpp"

#include <sycl/detail/runtime/kernel_id.hpp>

#include <fmt/core.h>

#include <map>

namespace sycl {

namespace detail {
namespace {

struct kernel_list {
  std::map<const kernel_record*, int> listings;
  std::multimap<const kernel_record*, gpu_kernel*> for_gpus;
};

} // namespace

kernel_listing::kernel_listing(const kernel_record& kernel, gpu_kernel* compiled)
    : kernel_(kernel), compiled_(compiled) {
  const process_wide<kernel_list> all;
  ++all->listings[&kernel];
  if (compiled) all->for_gpus.emplace(&kernel, compiled);
}

kernel_listing::~kernel_listing() {
  const process_wide<kernel_list> all;
  if (--all->listings[&kernel_] == 0) all->listings.erase(&kernel_);
  for (auto [each, end] = all->for_gpus.equal_range(&kernel_); each != end; ++each) {
    if (each->second != compiled_) continue;
    all->for_gpus.erase(each);
    break;
  }
}

std::size_t largest_group(const kernel_record& kernel, const device& on) {
  gpu_device* const gpu = gpu_of(on);
  if (!gpu) return max_group_size;
  gpu_kernel* compiled = nullptr;
  {
    const process_wide<kernel_list> all;
    if (const auto found = all->for_gpus.find(&kernel); found != all->for_gpus.end())
      compiled = found->second;
  }
  return compiled ? translated([&] { return gpu->largest_group(*compiled); }) : 0;
}

void check_listed(const kernel_record& kernel) {
  if (process_wide<kernel_list>()->listings.contains(&kernel)) return;
  throw exception(errc::runtime, fmt::format("the program has no kernel named {}", kernel.name));
}

} // namespace detail

std::vector<kernel_id> get_kernel_ids() {
  std::vector<kernel_id> ids;
  const detail::process_wide<detail::kernel_list> all;
  for (const auto& [kernel, count] : all->listings)
    ids.push_back(detail::internals::make<kernel_id>(kernel));
  return ids;
}

} // namespace sycl
