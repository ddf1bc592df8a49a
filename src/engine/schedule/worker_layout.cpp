#include "engine/schedule/worker_layout.hpp"

#include "base/host/affinity.hpp"

#include <boost/container/small_vector.hpp>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

namespace quiesce::detail {
namespace {

using host::processor;

int distance(const processor& a, const processor& b) noexcept {
  if (a.numa_node != b.numa_node) return a.package == b.package ? 3 : 4;
  return a.core == b.core ? 0 : a.last_cache == b.last_cache ? 1 : 2;
}

/// The first hardware thread of each core, then the second, and so on. Empty if there are more
/// cores than `workers`.
std::vector<processor> by_turns(const std::vector<processor>& usable, std::size_t workers) {
  std::map<int, int> seen;
  std::multimap<int, processor> by_turn;
  for (const processor& each : usable) by_turn.emplace(seen[each.core]++, each);
  std::vector<processor> order;
  for (const auto& [turn, each] : by_turn) order.push_back(each);
  return seen.size() > workers ? std::vector<processor>{} : order;
}

} // namespace

worker_layout lay_out_workers(const std::vector<processor>& machine,
                              const std::vector<int>& allowed, int workers) {
  std::vector<processor> usable;
  std::ranges::copy_if(machine, std::back_inserter(usable), [&allowed](const processor& each) {
    return std::ranges::binary_search(allowed, each.number);
  });
  const auto slots = static_cast<std::size_t>(workers);
  const std::vector<processor> order = by_turns(usable, slots);
  const auto is_far = [&order](const processor& each) { return distance(order.front(), each) > 1; };
  if (std::ranges::none_of(order, is_far)) return {};

  worker_layout layout;
  std::map<int, int> domains;
  for (const processor& each : usable) {
    const auto [entry, is_new] = domains.try_emplace(each.numa_node, std::ssize(domains));
    if (is_new) layout.domains.emplace_back();
    layout.domains[static_cast<std::size_t>(entry->second)].push_back(each.number);
  }
  if (domains.size() > INT8_MAX) return {};
  const auto at = [&order](std::size_t slot) -> auto& { return order[slot % order.size()]; };
  for (std::size_t slot = 0; slot < slots; ++slot) {
    worker_place& place = layout.places.emplace_back(
        worker_place{at(slot).number, domains[at(slot).numa_node], {}, 0});
    // Each starts after itself, so that equally near thieves do not all go to the same victim.
    for (std::size_t step = 1; step < slots; ++step) {
      place.victims.push_back(static_cast<std::uint16_t>((slot + step) % slots));
      place.neighbours += at(place.victims.back()).numa_node == at(slot).numa_node ? 1 : 0;
    }
    std::ranges::sort(place.victims, {}, [&](std::size_t other) {
      return std::pair(distance(at(slot), at(other)), (other + slots - slot) % slots);
    });
  }
  return layout;
}

worker_layout lay_out_workers(int workers) {
  // With fewer, they nearly always share their last cache.
  constexpr int many_workers = 32;
  if (workers < 2) return {};
  if (workers < many_workers && ::access("/sys/devices/system/node/node1", F_OK) != 0 &&
      !std::getenv("HWLOC_SYNTHETIC") && !std::getenv("HWLOC_XMLFILE")) {
    return {};
  }
  return lay_out_workers(host::find_processors(), affinity().cores(), workers);
}

int domain_of_data(const node& task) noexcept {
  constexpr std::size_t least_weight = std::size_t{128} << 10;
  boost::container::small_vector<std::size_t, 16> weights;
  for (const edge& use : task.uses()) {
    const auto domain = use.target->domain.load(std::memory_order_relaxed);
    if (domain == no_domain || use.unqueued) continue;
    const auto index = static_cast<std::uint8_t>(domain);
    if (weights.size() <= index) weights.resize(index + 1);
    weights[index] += use.target->bytes() * (writes(use.how) ? 2 : 1);
  }
  const auto most = std::ranges::max_element(weights);
  return most == weights.end() || *most < least_weight ? no_domain
                                                       : static_cast<int>(most - weights.begin());
}

} // namespace quiesce::detail
