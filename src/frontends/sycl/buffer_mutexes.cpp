#include "frontends/sycl/buffer_mutexes.hpp"

#include "frontends/sycl/buffer.hpp"
#include "frontends/sycl/process_wide.hpp"
#include "frontends/sycl/queue.hpp"

#include <future>
#include <map>
#include <thread>

namespace sycl::detail {
namespace {

using mutex_span = std::span<std::mutex* const>;

constexpr std::chrono::milliseconds shortest_offer{10};
constexpr std::chrono::milliseconds longest_offer{1000};

struct mutex_sets {
  std::map<std::vector<std::mutex*>, std::weak_ptr<const buffer_mutexes>> known;
  std::size_t sweep_at = 0;

  void after_fork() { known.clear(); }
};

/// Locks all but `held`, and returns null; or locks none, and returns one that was taken.
std::mutex* try_lock_all(mutex_span all, const std::mutex* held = nullptr) noexcept {
  const auto refused = std::ranges::find_if(
      all, [&](std::mutex* each) { return each != held && !each->try_lock(); });
  if (refused == all.end()) return nullptr;
  for (std::mutex* const each : mutex_span(all.begin(), refused)) {
    if (each != held) each->unlock();
  }
  return *refused;
}

void lock_all(mutex_span all) {
  for (std::mutex* next = all.front(); next;) {
    std::unique_lock first(*next);
    next = try_lock_all(all, next);
    if (!next) first.release();
  }
}

void unlock_all(mutex_span all) noexcept {
  for (std::mutex* const each : all) each->unlock();
}

/// A thread that locks the mutexes for a task, and holds them while this lives. A task frees its
/// core only by waiting in the runtime, but a contended mutex goes only to a thread that blocks in
/// `lock`; so another thread does the blocking.
class lock_holder {
public:
  /// The task needs a core to go on, and those that have the cores may want the mutexes. So they
  /// are unlocked again unless it takes them within `offer`.
  lock_holder(mutex_span all, std::chrono::milliseconds offer, location where)
      : locked_(quiesce::default_runtime(), where),
        thread_([this, all, offer, done = done_.get_future()] {
          lock_all(all);
          locked_.complete();
          done.wait_for(offer);
          if (settled_.exchange(true)) done.wait();
          unlock_all(all);
        }) {}
  lock_holder(const lock_holder&) = delete;
  ~lock_holder() {
    done_.set_value();
    thread_.join();
  }

  /// False if the offer has run out.
  bool take(location where) {
    granted_.wait(where);
    return !settled_.exchange(true);
  }

private:
  quiesce::promise locked_;
  const quiesce::event granted_ = locked_.event();
  std::promise<void> done_;
  /// The offer has been taken or withdrawn.
  std::atomic<bool> settled_{false};
  std::thread thread_;
};

} // namespace

std::shared_ptr<const buffer_mutexes> buffer_mutexes::of(const command_group& group) {
  std::vector<std::mutex*> wanted;
  for (const requirement& each : group.requirements) {
    std::mutex* const mutex = each.target->properties.mutex;
    if (mutex && std::ranges::count(wanted, mutex) == 0) wanted.push_back(mutex);
  }
  if (wanted.empty()) return nullptr;
  std::ranges::sort(wanted);
  if (auto shared = process_wide<mutex_sets>()->known[wanted].lock()) return shared;

  quiesce::data<char> made_turn = make_empty_datum(group.queue.runtime, group.where);
  made_turn.name("the mutexes of buffers with use_mutex");
  auto made = std::make_shared<const buffer_mutexes>(buffer_mutexes{wanted, std::move(made_turn)});
  const process_wide<mutex_sets> sets;
  if (sets->known.size() >= sets->sweep_at) {
    std::erase_if(sets->known, [](const auto& each) { return each.second.expired(); });
    sets->sweep_at = (2 * sets->known.size()) + 16;
  }
  sets->known[wanted] = made; // If another thread has made one too, two commands wait at a time.
  return made;
}

void buffer_mutexes::hold_during(const std::function<void()>& body, location where) const {
  for (auto offer = shortest_offer; try_lock_all(all); offer = std::min(2 * offer, longest_offer)) {
    std::optional<lock_holder> holder;
    try {
      holder.emplace(all, offer, where);
    } catch (const std::system_error&) { // There is no thread to be had.
      lock_all(all);
      break;
    }
    if (holder->take(where)) return body();
  }
  body();
  unlock_all(all);
}

} // namespace sycl::detail
