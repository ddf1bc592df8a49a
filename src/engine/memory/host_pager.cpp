// The pager's queues, and its threads, which decide, move chunks and resume what was waiting.
#include "engine/memory/host_pager.hpp"

#include "engine/graph/dispatch.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <csignal>

namespace quiesce::detail {
namespace {

/// A solid-state disk needs several transfers at once to reach its speed.
constexpr int most_threads = 4;

std::unique_ptr<spill_file> open_spill_file(const settings& config) try {
  return config.spill.empty() ? nullptr : std::make_unique<spill_file>(config.spill);
} catch (const std::system_error& error) {
  throw usage_error(fmt::format("{}={}: no file can be made in that folder: {}",
                                config.spill_setting, config.spill, error.code().message()));
}

/// Passing `ulimit -f` is then an error like a full disk, and not the end of the process.
void block_file_size_signal() noexcept {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

} // namespace

host_pager::host_pager(context& owner, std::size_t cap)
    : owner_(owner), file_(open_spill_file(owner.config)), cache_(cap, file_.get()) {}

void host_pager::wake() noexcept {
  if (sleepers_ > 0) return changed_.notify_one();
  // If there is no thread to be had, every blocked wait tries again from time to time.
  if (thread_count_ < (file_ ? most_threads : 1) && !stopping_ &&
      threads_.start("quiesce-pager", [this] { serve(); })) {
    ++thread_count_;
  }
}

void host_pager::nudge() noexcept {
  const std::lock_guard lock(mutex_);
  if (thread_count_ == 0 && (!waiting_.empty() || !waiting_sends_.empty())) wake();
}

/// A private copy stays until its merge, which may first need an earlier copy, and then the datum.
bool host_pager::leaves_room_to_merge(const request& wanted) const noexcept {
  return !file_ || wanted.epochs.empty() || wanted.extra == 0 ||
         unpaged_ + anchored_ + (3 * wanted.extra) <= cache_.cap();
}

/// Whether a request that fits may have the memory now.
bool host_pager::is_its_turn(const request& wanted) const noexcept {
  if (wanted.is_send()) {
    return sends_.empty() || wanted.position < sends_.begin()->first ||
           send_bytes_ + wanted.bytes() <= cache_.cap() / 4;
  }
  if (!wanted.is_task() || wanted.is_child) return true;
  const auto lacks_copy = [this](const auto& epoch) {
    const auto found = reducers_.find(epoch.first);
    return found != reducers_.end() && found->second >= epoch.second;
  };
  if (std::ranges::any_of(wanted.epochs, lacks_copy) || !leaves_room_to_merge(wanted)) return false;
  // Tasks may block with their data pinned, and wait for children. So those keep half of the
  // memory, unless the cores need it.
  const bool is_for_a_core = top_tasks_ < (wanted.extra == 0 ? owner_.config.threads : 1);
  return !file_ || is_for_a_core || cache_.committed() + cost_of(wanted) <= cache_.cap() / 2;
}

bool host_pager::may_stage(const request& wanted) const noexcept {
  constexpr std::size_t most_staged = 64;
  if (!is_its_turn(wanted) || (wanted.is_send() && staged_.size() >= most_staged)) return false;
  // The staged tasks may be blocked, and waiting for this one.
  const int cores = owner_.config.threads;
  return !wanted.is_task() || staged_tasks_ < (2 * cores) + 2 ||
         (staged_.empty() && owner_.busy_threads() < cores);
}

void host_pager::stage(request_queue& queue, request_queue::iterator entry) {
  request wanted = std::move(queue.extract(entry).mapped());
  wanted.is_staged_task = wanted.is_task();
  try {
    pin(wanted);
  } catch (const out_of_memory&) {
    wanted.error = std::current_exception();
    return finished_.push_back(std::move(wanted));
  }
  cache_.retry_writes();
  if (file_ && wanted.is_staged_task && queue.empty()) look_ahead(*wanted.subject);
  staged_.push_back(std::move(wanted));
}

void host_pager::fail_staged(request_list::iterator entry, const char* doing,
                             std::error_code reason) {
  entry->error = std::make_exception_ptr(
      out_of_memory(fmt::format("{}, and {} the spill file in {} failed: {}", describe_need(*entry),
                                doing, owner_.config.spill, reason.message())));
  release(*entry);
  finished_.splice(finished_.end(), staged_, entry);
}

/// Oldest first. But what holds the memory may be waiting for a later request, so once nothing has
/// moved for a while, any that fits may go.
void host_pager::stage_waiting(request_queue& queue) {
  constexpr int looks_until_stuck = 10;
  // Without a file, a later request that passes may take the room for good.
  const bool is_stuck = idle_looks_ > 0 || (file_ && quiet_looks_ >= looks_until_stuck);
  for (auto each = queue.begin(); each != queue.end();) {
    const request& wanted = each->second;
    const bool has_room = fits(wanted);
    const bool may_be_forced = is_stuck && staged_.empty() && !wanted.is_send();
    // Beside a task that is only slow, one that reduces would make one more private copy.
    const bool is_forced = may_be_forced && (idle_looks_ > 0 || wanted.epochs.empty());
    if (has_room && (may_stage(wanted) || is_forced)) {
      stage(queue, each++);
      continue;
    }
    if (has_room && may_be_forced) {
      ++each;
      continue;
    }
    if (has_room) return;
    if (each == queue.begin() && is_stuck && file_ && !wanted.is_send()) stuck_head_ = wanted.key;
    const bool may_pass = is_stuck || (stuck_head_ && stuck_head_ == queue.begin()->second.key);
    is_congested_ = is_congested_ || !may_pass || !file_;
    if (!may_pass) return;
    ++each;
  }
}

void host_pager::plan() {
  is_congested_ = false;
  if (waiting_.empty()) stuck_head_ = nullptr;
  stage_waiting(waiting_sends_);
  stage_waiting(waiting_);
  for (bool has_room = false; !has_room;) {
    has_room = cache_.make_room();
    for (auto each = staged_.begin(); each != staged_.end();) {
      const auto current = each++;
      if (!is_in_memory(*current) || (!has_room && current->extra > 0)) continue;
      grant(*current);
      finished_.splice(finished_.end(), staged_, current);
    }
    if (staged_.empty()) break;
    if (!has_room) fail_staged(std::prev(staged_.end()), "writing to", write_error_);
  }
}

void host_pager::transfer(lock_type& lock) noexcept {
  const chunk_ref piece = cache_.take_transfer();
  if (cache_.has_transfer()) wake();
  const bool loads = piece->at == chunk::state::loading;
  const std::span<std::byte> memory = piece->block->memory_of(*piece);
  const std::int64_t extent = piece->extent;
  lock.unlock();
  const std::error_code error = loads ? file_->read(extent, memory) : file_->write(extent, memory);
  lock.lock();
  cache_.finish_transfer(*piece, !error);
  if (error && !loads) write_error_ = error;
  const auto needs_it = [&piece](const chunk_run& run) {
    return run.block.get() == piece->block && piece.get() >= &run.chunks.front() &&
           piece.get() <= &run.chunks.back();
  };
  for (auto each = staged_.begin(); error && loads && each != staged_.end();) {
    const auto current = each++;
    if (std::ranges::any_of(current->runs, needs_it)) fail_staged(current, "reading from", error);
  }
}

void host_pager::complete(lock_type& lock) noexcept {
  {
    request done = std::move(finished_.front());
    finished_.pop_front();
    node* const subject = done.subject;
    const completion resume = done.resume;
    std::exception_ptr error = std::move(done.error);
    const handle<datum> kept = std::move(done.kept);
    if (!error) granted_.emplace(done.key, std::move(done));
    ++completing_;
    lock.unlock();
    if (resume) {
      resume(std::move(error));
    } else {
      if (error) blame(*subject, error);
      error = nullptr; // The node's cause is its last owner, which the waiter is ordered with.
      ready_list ready;
      resume_on_host(*subject, ready);
      dispatch_submitted(ready, owner_);
    }
  }
  lock.lock();
  --completing_;
}

void host_pager::serve() noexcept {
  block_file_size_signal();
  lock_type lock(mutex_);
  while (!stopping_ || cache_.has_transfer()) {
    plan();
    if (!finished_.empty() || cache_.has_transfer()) {
      if (!finished_.empty() && cache_.has_transfer()) wake();
      quiet_looks_ = idle_looks_ = 0;
      finished_.empty() ? transfer(lock) : complete(lock);
    } else if (!is_watched_ && (!waiting_.empty() || !waiting_sends_.empty())) {
      watch(lock);
    } else {
      ++sleepers_;
      changed_.wait(lock);
      --sleepers_;
    }
  }
}

void host_pager::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
  }
  threads_.join_all();
  // Only loads ahead of need are left. They hold data, which holds the runtime.
  lock_type lock(mutex_);
  for (request& each : staged_) release(each);
  for (request& each : finished_) {
    if (!each.error) release(each);
  }
  const auto left = std::tuple(std::exchange(waiting_, {}), std::exchange(staged_, {}),
                               std::exchange(finished_, {}));
  lock.unlock();
}

} // namespace quiesce::detail
