#include "sycl/buffer_mutexes.hpp"

#include "sycl/buffer.hpp"
#include "sycl/process_wide.hpp"
#include "sycl/queue.hpp"

#include <map>

namespace sycl::detail {
namespace {

constexpr std::chrono::microseconds shortest_nap{20};
constexpr std::chrono::microseconds longest_nap{2000};

struct turn_list {
  std::map<const std::mutex*, std::weak_ptr<const quiesce::data<char>>> by_mutex;
  std::size_t sweep_at = 0;

  void after_fork() { by_mutex.clear(); }
};

} // namespace

std::shared_ptr<const quiesce::data<char>> turn_for(const std::mutex& mutex, location where) {
  auto made =
      std::make_shared<quiesce::data<char>>(make_empty_datum(quiesce::default_runtime(), where));
  made->name("the mutex of a buffer with use_mutex");
  const process_wide<turn_list> all;
  if (all->by_mutex.size() >= all->sweep_at) {
    std::erase_if(all->by_mutex, [](const auto& each) { return each.second.expired(); });
    all->sweep_at = (2 * all->by_mutex.size()) + 16;
  }
  auto& listed = all->by_mutex[&mutex];
  if (auto shared = listed.lock()) return shared;
  listed = made;
  return made;
}

buffer_mutexes::buffer_mutexes(const std::vector<requirement>& requirements) {
  for (const requirement& each : requirements) {
    std::mutex* const mutex = each.target->properties.mutex;
    if (mutex && std::ranges::count(all_, mutex) == 0) all_.push_back(mutex);
  }
}

bool buffer_mutexes::try_lock() const noexcept {
  const auto refused = std::ranges::find_if_not(all_, &std::mutex::try_lock);
  if (refused == all_.end()) return true;
  std::for_each(all_.begin(), refused, std::mem_fn(&std::mutex::unlock));
  return false;
}

// A mutex tells nobody when it is unlocked. A nap in the runtime gives the core to other tasks.
void buffer_mutexes::wait_for_all(location where) const {
  if (try_lock()) return;
  quiesce::promise locked(quiesce::default_runtime(), where);
  for (auto nap = shortest_nap; !try_lock(); nap = std::min(2 * nap, longest_nap))
    locked.event().wait_for(nap, where);
  locked.complete();
}

} // namespace sycl::detail
