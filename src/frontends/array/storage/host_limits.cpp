#include "frontends/array/storage/host_limits.hpp"

#include "base/host/limits.hpp"

namespace quiesce::arrays {

std::size_t host_capacity(std::size_t wanted) noexcept {
  static std::size_t known = 0;
  if (wanted > known) known = host::installed_memory();
  return known;
}

} // namespace quiesce::arrays
