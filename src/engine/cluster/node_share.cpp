#include "engine/cluster/node_share.hpp"

#include "base/host/cpu_count.hpp"
#include "base/host/limits.hpp"

#include <algorithm>
#include <map>

namespace quiesce::detail {
namespace {

/// Ranks that see the same devices deal them out, or take turns if there are too few.
std::vector<bool> devices_kept(std::span<const node_claim> claims, std::size_t own) {
  const node_claim& mine = claims[own];
  const auto alike = [&mine](const node_claim& other) {
    return !other.chose_devices && other.devices == mine.devices;
  };
  const auto ranks = static_cast<std::size_t>(std::ranges::count_if(claims, alike));
  const auto position = static_cast<std::size_t>(std::ranges::count_if(claims.first(own), alike));
  std::vector<bool> kept(mine.devices.size(), true);
  for (std::size_t i = 0; i < kept.size() && !mine.chose_devices; ++i) {
    kept[i] = kept.size() >= ranks ? i % ranks == position : i == position % kept.size();
  }
  return kept;
}

std::string identify(const device& place) {
  for (const auto& [name, identity] :
       place.kind == device_kind::cuda ? cuda_identities() : decltype(cuda_identities()){}) {
    if (name == place.name && identity.uuid) return {identity.uuid->begin(), identity.uuid->end()};
  }
  return place.name;
}

} // namespace

node_share divide_node(std::span<const node_claim> claims, std::size_t own,
                       std::optional<int> quota) {
  std::map<int, int> claimants;
  std::map<std::string, std::size_t> users;
  for (std::size_t rank = 0; rank < claims.size(); ++rank) {
    for (const int core : claims[rank].cores) ++claimants[core];
    const std::vector<bool> kept = devices_kept(claims, rank);
    for (std::size_t i = 0; i < kept.size(); ++i) users[claims[rank].devices[i]] += kept[i] ? 1 : 0;
  }
  double cores = 1e-6;
  for (const int core : claims[own].cores) cores += 1.0 / claimants[core];
  if (quota) cores = std::min(cores, *quota / static_cast<double>(claims.size()));
  node_share share{std::max(1, static_cast<int>(cores)), {}, claims.size()};
  const std::vector<bool> kept = devices_kept(claims, own);
  for (std::size_t i = 0; i < kept.size(); ++i)
    share.device_users.push_back(kept[i] ? users[claims[own].devices[i]] : 0);
  return share;
}

std::size_t default_receive_memory(std::size_t ranks, const std::filesystem::path& root) {
  const std::size_t own =
      std::min(host::shared_memory_limit(root) / ranks, host::address_space_left(root));
  return std::min(std::size_t{1} << 30, own / 8);
}

node_share share_node(transport& network, device_choice& choice, bool chose_devices) {
  std::vector<std::string> devices;
  devices.reserve(choice.devices.size());
  for (const chosen_device& each : choice.devices) devices.push_back(identify(each.identity));
  packer out;
  out(allowed_cores(), devices, chose_devices);
  const std::vector<std::byte> bytes = out.take();

  std::vector<node_claim> claims;
  std::size_t own = 0;
  for (const auto& [rank, text] :
       network.gather_on_node({reinterpret_cast<const char*>(bytes.data()), bytes.size()})) {
    if (rank == network.rank()) own = claims.size();
    node_claim& claim = claims.emplace_back();
    unpacker in(std::as_bytes(std::span(text)));
    in(claim.cores, claim.devices, claim.chose_devices);
  }
  node_share share = divide_node(claims, own, host::cgroup_cores());
  std::vector<chosen_device> kept;
  for (std::size_t i = 0; i < choice.devices.size(); ++i) {
    const std::size_t users = share.device_users[i];
    if (users == 0) continue;
    device& identity = kept.emplace_back(std::move(choice.devices[i])).identity;
    identity.index = static_cast<int>(kept.size());
    // Each process also needs room there for its context and its libraries.
    if (users > 1) identity.memory = identity.memory / users / 8 * 7;
  }
  choice.devices = std::move(kept);
  return share;
}

} // namespace quiesce::detail
