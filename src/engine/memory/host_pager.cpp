// The pager's queues, and its threads, which decide, move chunks and resume what was waiting.
#include "engine/memory/host_pager.hpp"

#include "base/text/bytes.hpp"
#include "engine/graph/dispatch.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

#include <csignal>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

/// A solid-state disk needs several transfers at once to reach its speed.
constexpr int most_threads = 4;
/// While requests wait, one thread looks this often at whether they can only wait in vain.
constexpr auto watch_period = 2ms;
constexpr int looks_until_stuck = 10;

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

bool host_pager::may_stage(const request& wanted) const noexcept {
  if (wanted.is_send()) {
    return sends_.empty() || wanted.position < sends_.begin()->first ||
           send_bytes_ + wanted.bytes() <= cache_.cap() / 4;
  }
  // The staged tasks may be blocked, and waiting for this one.
  const int cores = owner_.config.threads;
  return wanted.resume || wanted.subject->kind != node_kind::task ||
         staged_tasks_ < (2 * cores) + 2 || (staged_.empty() && owner_.busy_threads() < cores);
}

void host_pager::stage(request_queue& queue, request_queue::iterator entry) {
  request wanted = std::move(queue.extract(entry).mapped());
  wanted.is_staged_task = !wanted.resume && wanted.subject->kind == node_kind::task;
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

/// When it `is_stuck`, later requests may pass one that lacks room.
void host_pager::plan(bool is_stuck) {
  is_congested_ = false;
  for (request_queue* const queue : {&waiting_sends_, &waiting_}) {
    for (auto each = queue->begin(); each != queue->end();) {
      const bool has_room = fits(each->second);
      if (has_room &&
          (may_stage(each->second) || (is_stuck && queue == &waiting_ && staged_.empty()))) {
        stage(*queue, each++);
        continue;
      }
      is_congested_ = is_congested_ || !has_room;
      if (!is_stuck || has_room) break;
      ++each;
    }
  }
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

/// Whether only the end of some datum could make room for it. What views and blocked tasks have
/// pinned may yet come back, so a request that only lacks that goes on waiting, unless it is part
/// of a running task or nobody's.
bool host_pager::is_hopeless(const request& wanted) const noexcept {
  const bool may_wait = file_ && wanted.key && !(wanted.subject && wanted.resume);
  return !fits(wanted) && (!may_wait || unpaged_ + anchored_ + cost_of(wanted) > cache_.cap());
}

/// Nothing is running, so nothing will be freed.
void host_pager::fail_hopeless() {
  for (request_queue* const queue : {&waiting_, &waiting_sends_}) {
    const auto found =
        std::ranges::find_if(*queue, [this](const auto& each) { return is_hopeless(each.second); });
    if (found == queue->end()) continue;
    found->second.error = no_room_for(found->second);
    return finished_.push_back(std::move(queue->extract(found).mapped()));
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
    const std::exception_ptr error = done.error;
    const std::vector<handle<datum>> kept = std::move(done.kept);
    if (!error) granted_.emplace(done.key, std::move(done));
    ++completing_;
    lock.unlock();
    if (resume) {
      resume(error);
    } else {
      if (error) blame(*subject, error);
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
  // Looks in a row at which nothing had been released or was moving; and at which nothing ran.
  int quiet_looks = 0;
  int idle_looks = 0;
  while (!stopping_ || cache_.has_transfer()) {
    plan(quiet_looks >= looks_until_stuck || idle_looks > 0);
    if (idle_looks > 1 && staged_.empty() && finished_.empty()) fail_hopeless();
    if (!finished_.empty() || cache_.has_transfer()) {
      if (!finished_.empty() && cache_.has_transfer()) wake();
      finished_.empty() ? transfer(lock) : complete(lock);
      quiet_looks = idle_looks = 0;
      continue;
    }
    const bool watches = !is_watched_ && (!waiting_.empty() || !waiting_sends_.empty());
    const std::uint64_t releases = releases_;
    const std::uint64_t retired = owner_.retired();
    is_watched_ = is_watched_ || watches;
    ++sleepers_;
    watches ? void(changed_.wait_for(lock, quiet_looks < 100 ? watch_period : 10 * watch_period))
            : changed_.wait(lock);
    --sleepers_;
    bool is_idle = false;
    if (watches) {
      lock.unlock();
      is_idle = !owner_.is_working() && owner_.retired() == retired;
      lock.lock();
      is_watched_ = false;
    }
    const bool is_quiet =
        watches && releases == releases_ && !cache_.is_moving() && completing_ == 0;
    quiet_looks = is_quiet ? quiet_looks + 1 : 0;
    idle_looks = is_quiet && is_idle ? idle_looks + 1 : 0;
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
