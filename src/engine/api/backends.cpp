#include "engine/api/backends.hpp"

#include "engine/interfaces/builtin_backends.hpp"

#include <algorithm>
#include <iterator>

namespace quiesce::detail {
namespace {

std::vector<backend_family>& families() {
  // Never destroyed, since a runtime may start in another global's destructor.
  static auto* const all = new std::vector<backend_family>{cuda_family(), opencl_family()};
  return *all;
}

} // namespace

family_list backend_families() { return families(); }

void register_family(backend_family family) { families().push_back(std::move(family)); }

} // namespace quiesce::detail

namespace quiesce {

std::vector<device_finding> find_devices() {
  std::vector<device_finding> all{detail::find_cpu()};
  for (const detail::backend_family& family : detail::backend_families()) {
    std::ranges::move(family.find(), std::back_inserter(all));
  }
  return all;
}

} // namespace quiesce
