#include "sycl/process_wide.hpp"

#include <sycl/detail/runtime/kernel_id.hpp>

#include <fmt/core.h>

#include <map>

namespace sycl {

namespace detail {
namespace {

struct kernel_list {
  std::map<const kernel_record*, int> listings;
};

} // namespace

kernel_listing::kernel_listing(const kernel_record& kernel) : kernel_(kernel) {
  ++process_wide<kernel_list>()->listings[&kernel];
}

kernel_listing::~kernel_listing() {
  const process_wide<kernel_list> all;
  if (--all->listings[&kernel_] == 0) all->listings.erase(&kernel_);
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
