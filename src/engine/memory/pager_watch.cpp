// The pager's part that ends the waits for room that cannot succeed, and explains the others.
#include "base/text/bytes.hpp"
#include "engine/memory/host_pager.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <unordered_set>

namespace quiesce::detail {

/// Whether only the end of some datum could make room for it. What views and blocked tasks have
/// pinned may yet come back, so a request that only lacks that goes on waiting, unless it is part
/// of a running task or nobody's.
bool host_pager::is_hopeless(const request& wanted) const noexcept {
  const bool may_wait = file_ && wanted.key && !(wanted.subject && wanted.resume);
  return !fits(wanted) && (!may_wait || unpaged_ + anchored_ + cost_of(wanted) > cache_.cap());
}

void host_pager::fail_waiting(request_queue& queue, request_queue::iterator entry,
                              std::exception_ptr error) {
  entry->second.error = std::move(error);
  finished_.push_back(std::move(queue.extract(entry).mapped()));
}

/// A failure may free the room that the others need. While it does not, ever more fail at once.
void host_pager::fail_hopeless(bool only_copies) {
  std::size_t left = releases_ == releases_at_failure_ ? failures_at_once_ : 1;
  const std::size_t next = 2 * left;
  for (request_queue* const queue : {&waiting_, &waiting_sends_}) {
    for (auto each = queue->begin(); each != queue->end() && left > 0;) {
      const auto current = each++;
      if ((only_copies && current->second.subject) || !is_hopeless(current->second)) continue;
      fail_waiting(*queue, current, no_room_for(current->second));
      failures_at_once_ = next;
      releases_at_failure_ = releases_;
      --left;
    }
  }
}

/// If all that has memory pinned is waiting for the requests that lack it, one of those fails.
void host_pager::fail_if_deadlocked(lock_type& lock) {
  std::vector<handle<node>> nodes;
  for (const auto& [position, wanted] : waiting_) {
    if (wanted.subject) nodes.push_back(handle<node>::share(wanted.subject));
  }
  const std::uint64_t releases = releases_;
  lock.unlock();
  std::unordered_set<const void*> stuck;
  for (const handle<node>& each : owner_.stuck_behind(std::exchange(nodes, {})))
    stuck.insert(each.get());
  lock.lock();
  const auto is_stuck = [&stuck](const auto& each) { return stuck.contains(each.first); };
  const auto has_room = [this](const auto& each) { return fits(each.second); };
  if (releases != releases_ || granted_.empty() || waiting_.empty() || !staged_.empty() ||
      !finished_.empty() || !std::ranges::all_of(granted_, is_stuck) ||
      std::ranges::any_of(waiting_, has_room)) {
    return;
  }
  const std::string text = fmt::format(
      "{}; QUIESCE_HOST_MEMORY allows {}, and {} is held by tasks and views that wait for such "
      "work, such as {}; raise that, or end those before waiting",
      describe_need(waiting_.begin()->second), describe_bytes(cache_.cap()),
      describe_bytes(cache_.committed()), describe(*granted_.begin()->second.subject));
  fail_waiting(waiting_, waiting_.begin(), std::make_exception_ptr(out_of_memory(text)));
}

/// While requests wait, one thread takes a look now and then.
void host_pager::watch(lock_type& lock) noexcept {
  using namespace std::chrono_literals;
  constexpr int looks_between_searches = 10;
  // Other ranks may yet free memory here. But they may also be waiting for this one.
  constexpr int looks_for_messages = 500;
  const std::uint64_t releases = releases_;
  const std::uint64_t retired = owner_.retired();
  is_watched_ = true;
  ++sleepers_;
  changed_.wait_for(lock, quiet_looks_ < 100 ? 2ms : 20ms);
  --sleepers_;
  lock.unlock();
  const bool is_idle = !owner_.is_working() && owner_.retired() == retired;
  const auto is_message = [](const activity& each) {
    return each.subject->kind == node_kind::message;
  };
  const bool has_messages =
      is_idle && owner_.in_cluster() && std::ranges::any_of(owner_.activities(), is_message);
  lock.lock();
  const bool is_quiet = releases == releases_ && !cache_.is_moving() && completing_ == 0 &&
                        staged_.empty() && finished_.empty();
  quiet_looks_ = is_quiet ? quiet_looks_ + 1 : 0;
  idle_looks_ = is_quiet && is_idle ? idle_looks_ + 1 : 0;
  // Once that has been in vain, the failures that follow do not each wait as long.
  const auto now = std::chrono::steady_clock::now();
  const bool has_just_failed = given_up_at_ && now < *given_up_at_ + 5s;
  if (idle_looks_ > (!has_messages     ? 1
                     : has_just_failed ? looks_between_searches
                                       : looks_for_messages)) {
    const std::size_t before = finished_.size();
    fail_hopeless(false);
    if (finished_.size() > before) given_up_at_ = now;
  } else if (quiet_looks_ >= 5 * looks_between_searches) {
    fail_hopeless(true); // A device that waits for a copy is never idle.
  }
  if (quiet_looks_ > 0 && quiet_looks_ % looks_between_searches == 0) fail_if_deadlocked(lock);
  is_watched_ = false;
}

bool host_pager::is_working() {
  const std::lock_guard lock(mutex_);
  const auto moves = [this](const request_queue& queue) {
    return !queue.empty() && fits(queue.begin()->second) && may_stage(queue.begin()->second);
  };
  return !staged_.empty() || !finished_.empty() || completing_ > 0 || moves(waiting_) ||
         moves(waiting_sends_);
}

bool host_pager::idle() {
  if (is_working()) return false;
  const std::lock_guard lock(mutex_);
  return std::ranges::none_of(
      waiting_, [this](const auto& each) { return fits(each.second) || is_hopeless(each.second); });
}

std::string host_pager::explain() {
  const std::lock_guard lock(mutex_);
  std::string text;
  if (!staged_.empty()) {
    text = fmt::format("  {}, and waits for the disk under {}.\n", describe_need(staged_.front()),
                       owner_.config.spill);
  }
  if (!waiting_.empty() && !fits(waiting_.begin()->second)) {
    text +=
        fmt::format("  {}, where tasks, views, sends and data that cannot be spilled hold {} of "
                    "the {} that QUIESCE_HOST_MEMORY allows.\n",
                    describe_need(waiting_.begin()->second), describe_bytes(cache_.committed()),
                    describe_bytes(cache_.cap()));
  }
  return text;
}

} // namespace quiesce::detail
