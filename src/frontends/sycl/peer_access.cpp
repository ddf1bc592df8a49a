// sycl_ext_oneapi_peer_access.
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/process_wide.hpp"

#include <set>

namespace sycl {
namespace {

/// As the program sees it. The driver's stays enabled, because the runtime may count on it.
using enabled_peers = std::set<std::pair<const detail::gpu_device*, const detail::gpu_device*>>;

} // namespace

bool device::ext_oneapi_can_access_peer(const device& peer, ext::oneapi::peer_access how) const {
  detail::gpu_device* const own = detail::gpu_of(*this);
  const detail::gpu_device* const other = detail::gpu_of(peer);
  return own && other && own != other && own->is_cuda() && other->is_cuda() &&
         detail::translated([&] { return own->driver().reaches(other->place().ordinal, how); });
}

void device::ext_oneapi_enable_peer_access(const device& peer) const {
  using namespace detail;
  if (!ext_oneapi_can_access_peer(peer))
    fail(errc::feature_not_supported, "this device cannot access that one's memory");
  translated([&] { gpu_of(*this)->driver().enable_peer(gpu_of(peer)->place().ordinal); });
  if (!process_wide<enabled_peers>()->emplace(gpu_of(*this), gpu_of(peer)).second)
    fail(errc::invalid, "this device's access to that one is enabled already");
}

void device::ext_oneapi_disable_peer_access(const device& peer) const {
  using namespace detail;
  if (process_wide<enabled_peers>()->erase({gpu_of(*this), gpu_of(peer)}) == 0)
    fail(errc::invalid, "this device's access to that one is not enabled");
}

} // namespace sycl
