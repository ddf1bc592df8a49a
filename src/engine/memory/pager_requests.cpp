// The pager's part that turns uses into requests, pins those and ends them.
#include "base/text/bytes.hpp"
#include "engine/graph/datum_storage.hpp"
#include "engine/graph/reduction_epoch.hpp"
#include "engine/memory/host_pager.hpp"

#include <quiesce/error.hpp>

#include <boost/container/small_vector.hpp>
#include <fmt/format.h>

#include <cstring>
#include <future>

namespace quiesce::detail {
namespace {

/// Added to the positions of all nodes but children, which are earlier than their numbers say.
constexpr std::uint64_t after_children = std::uint64_t{1} << 62;

/// Joins the runs that share a chunk, as neighbouring cells do.
void join_overlapping(std::vector<chunk_run>& runs) {
  std::ranges::sort(runs, std::less{}, [](const chunk_run& each) { return each.chunks.data(); });
  std::vector<chunk_run> apart;
  for (chunk_run& each : runs) {
    chunk_run* const last = apart.empty() ? nullptr : &apart.back();
    const auto end_of = [](const chunk_run& run) { return std::to_address(run.chunks.end()); };
    if (!last || last->block != each.block || end_of(*last) <= each.chunks.data()) {
      apart.push_back(std::move(each));
      continue;
    }
    last->chunks = {last->chunks.data(), std::max(end_of(*last), end_of(each))};
    last->writes = last->writes || each.writes;
    if (each.overwritten.size() > last->overwritten.size()) last->overwritten = each.overwritten;
  }
  runs = std::move(apart);
}

bool is_among(const chunk& piece, std::span<chunk> some) noexcept {
  return !some.empty() && &piece >= &some.front() && &piece <= &some.back();
}

} // namespace

std::size_t host_pager::request::bytes() const noexcept {
  std::size_t total = extra;
  for (const chunk_run& run : runs)
    total += ((run.chunks.size() - 1) * chunk_size) + run.chunks.back().size;
  return total;
}

bool host_pager::is_paged(const datum& whole) noexcept {
  return whole.pages ||
         (is_pageable(whole) && shape_bytes(whole) >= smallest_paged && !whole.storage.address);
}

const std::shared_ptr<paged_block>& host_pager::block_of(datum& whole) {
  // Its table of chunks alone would take gigabytes.
  constexpr std::size_t largest = std::size_t{1} << 44;
  if (whole.pages) return whole.pages;
  if (whole.bytes() > (file_ ? largest : cache_.cap())) {
    throw out_of_memory(fmt::format("{} needs {} of host memory, {} {}", describe(whole),
                                    describe_bytes(whole.bytes()),
                                    file_ ? "and the most that can be spilled is"
                                          : "and with no folder in QUIESCE_SPILL the limit is",
                                    describe_bytes(file_ ? largest : cache_.cap())));
  }
  return whole.pages = std::make_shared<paged_block>(whole, whole.bytes());
}

host_pager::request host_pager::request_for(node& subject) {
  request wanted{&subject, &subject, subject.sequence + after_children};
  for (const edge& use : subject.uses()) {
    datum& origin = origin_of(*use.target);
    wanted.is_child = wanted.is_child || origin.made_by != 0 || &origin != use.target->whole;
    if (use.unqueued || use.how == mode::resize) continue;
    if (use.how == mode::reduce) {
      if (origin.bytes() < smallest_paged) continue;
      // Private copies cannot be spilled, so together they get a quarter of the memory.
      const std::size_t most = std::max<std::size_t>(cache_.cap() / 4 / origin.bytes(), 1);
      wanted.epochs.emplace_back(&origin, most);
      wanted.extra += origin.reduction->host_copies() < most ? origin.bytes() : 0;
    } else if (is_paged(origin)) {
      // A view that is given up changes nothing, so it cannot skip a load.
      const bool may_skip = subject.kind == node_kind::task || use.how != mode::write;
      chunk_run run = run_of(block_of(origin), *use.target, may_skip ? use.how : mode::update);
      if (!run.chunks.empty()) wanted.runs.push_back(std::move(run));
    } else if (is_pageable(origin) && !origin.host.load()) {
      wanted.extra += use.target->bytes();
    }
  }
  if (wanted.runs.size() > 1) join_overlapping(wanted.runs);
  wanted.is_child = wanted.is_child && wanted.is_task();
  if (wanted.is_child) wanted.position = subject.sequence;
  return wanted;
}

std::size_t host_pager::cost_of(const request& wanted) const noexcept {
  std::size_t total = wanted.extra;
  for (const chunk_run& run : wanted.runs) {
    for (const chunk& piece : run.chunks) total += cache_.cost_of_pin(piece);
  }
  return total;
}

bool host_pager::fits(const request& wanted) const noexcept {
  const std::size_t cost = cost_of(wanted);
  return cost == 0 || cache_.committed() + cost <= cache_.cap();
}

bool host_pager::needs_disk(const request& wanted) const noexcept {
  std::size_t fresh = wanted.extra;
  for (const chunk_run& run : wanted.runs) {
    for (const chunk& piece : run.chunks) {
      const bool is_loaded = piece.at == chunk::state::on_disk && !is_among(piece, run.overwritten);
      if (piece.is_moving() || is_loaded) return true;
      fresh += piece.takes_memory() ? 0 : piece.size;
    }
  }
  return fresh > 0 && (!staged_.empty() || cache_.used() + fresh > cache_.cap());
}

/// Throws `out_of_memory`, and has then pinned nothing.
void host_pager::pin(request& wanted) {
  for (const chunk_run& run : wanted.runs) {
    if (run.block->map()) continue;
    throw out_of_memory(fmt::format("{} needs {} of addresses, which the system refused",
                                    describe(*run.block->owner),
                                    describe_bytes(run.block->size())));
  }
  for (const chunk_run& run : wanted.runs) {
    for (chunk& piece : run.chunks) cache_.pin(piece, is_among(piece, run.overwritten));
  }
  cache_.set_aside(wanted.extra);
  count_holder(wanted, 1);
  if (wanted.is_send()) send_bytes_ += sends_[wanted.position] = wanted.bytes();
}

void host_pager::count_holder(const request& held, int change) noexcept {
  staged_tasks_ += held.is_staged_task ? change : 0;
  top_tasks_ += held.is_task() && !held.is_child ? change : 0;
  for (const auto& [epoch, most] : held.epochs) {
    reducers_[epoch] += static_cast<std::size_t>(change);
    if (reducers_[epoch] == 0) reducers_.erase(epoch);
  }
}

bool host_pager::is_in_memory(const request& wanted) const noexcept {
  const auto is_there = [](const chunk_run& run) {
    // The last comes in last.
    return std::all_of(run.chunks.rbegin(), run.chunks.rend(),
                       [](const chunk& piece) { return piece.at == chunk::state::resident; });
  };
  return std::ranges::all_of(wanted.runs, is_there) &&
         (wanted.extra == 0 || cache_.used() <= cache_.cap() || !cache_.is_moving());
}

void host_pager::grant(request& wanted) noexcept {
  for (const chunk_run& run : wanted.runs) {
    paged_block& block = *run.block;
    if (block.owner->pages == run.block && block.owner->host.load() != block.address())
      block.owner->host = block.address();
    for (chunk& piece : run.chunks) piece.dirty = piece.dirty || run.writes;
    if (block.owner->host_anchors > 0) anchor_pinned(block, run.chunks);
  }
}

void host_pager::anchor_pinned(paged_block& block, std::span<chunk> chunks) noexcept {
  block.keeps_address = true;
  for (chunk& piece : chunks) {
    if (piece.pins == 0 || piece.at != chunk::state::resident || piece.is_anchored) continue;
    piece.is_anchored = true;
    anchored_ += piece.size;
    cache_.pin(piece, false);
  }
}

void host_pager::release(request& held) noexcept {
  for (const chunk_run& run : held.runs) {
    if (!run.block->owner) continue;
    const std::uint64_t next_use = file_ ? next_host_use(*run.used, held.subject) : never_used;
    for (chunk& piece : run.chunks) cache_.unpin(piece, next_use);
  }
  cache_.put_back(held.extra);
  count_holder(held, -1);
  if (held.is_send()) send_bytes_ -= sends_.extract(held.position).mapped();
  ++releases_;
}

void host_pager::release_all(const void* key) noexcept {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = granted_.equal_range(key);
  if (first == last) return;
  for (auto each = first; each != last; ++each) release(each->second);
  granted_.erase(first, last);
  if (!waiting_.empty() || !waiting_sends_.empty()) wake();
}

void host_pager::unpin(const node& subject) noexcept { release_all(&subject); }
void host_pager::end_copy(const void* key) noexcept { release_all(key); }

/// Expects the inputs of the next few tasks that wait for this one. Those cannot end before it.
void host_pager::look_ahead(const node& task) {
  constexpr std::size_t most = 8;
  boost::container::small_vector<node*, most> successors;
  for (const edge& use : task.uses()) {
    if (use.unqueued || !exclusive(use.how)) continue;
    const std::lock_guard lock(use.target->queue.lock);
    std::size_t steps = 0;
    for (const edge* next = use.later(); next && steps++ < most && successors.size() < most;
         next = next->later()) {
      if (next->owner().kind == node_kind::task && !next->owner().offered)
        successors.push_back(&next->owner());
    }
  }
  for (node* const later : successors) {
    const std::lock_guard lock(later->lock);
    for (const edge& use : later->uses()) {
      const datum& origin = origin_of(*use.target);
      if (use.unqueued || !reads(use.how) || !origin.pages) continue;
      const chunk_run run = run_of(origin.pages, *use.target, use.how);
      for (chunk& piece : run.chunks) cache_.expect(piece, later->sequence);
    }
  }
}

std::string host_pager::describe_need(const request& wanted) const {
  return fmt::format("{} needs {} of host memory at once",
                     wanted.subject ? describe(*wanted.subject)
                                    : "a copy of " + describe(*wanted.runs.front().used),
                     describe_bytes(wanted.bytes()));
}

std::exception_ptr host_pager::no_room_for(const request& wanted) const {
  const bool is_too_large = wanted.bytes() > cache_.cap();
  const std::string others =
      is_too_large
          ? ""
          : fmt::format(", and other data {}holds {}", file_ ? "that cannot be spilled " : "",
                        describe_bytes(file_ ? unpaged_ + anchored_ : cache_.used()));
  const std::string rounded =
      !is_too_large && cost_of(wanted) > wanted.bytes()
          ? fmt::format(", which is {} in whole chunks", describe_bytes(cost_of(wanted)))
          : "";
  return std::make_exception_ptr(out_of_memory(
      fmt::format("{}{}; QUIESCE_HOST_MEMORY allows {}{}; {}", describe_need(wanted), rounded,
                  describe_bytes(cache_.cap()), others,
                  is_too_large ? "raise that, or use smaller data or parts"
                  : file_      ? "raise that, or keep fewer anchors, objects and data under 4 KiB"
                               : "raise that, or name a folder in QUIESCE_SPILL")));
}

/// True if it is granted at once. Throws `out_of_memory`.
bool host_pager::submit(request wanted, bool waits) {
  const bool has_room = fits(wanted);
  // A device that waits for a copy is never idle, so the wait for room could not be given up.
  if (wanted.bytes() > cache_.cap() || (!file_ && !wanted.subject && !has_room))
    std::rethrow_exception(no_room_for(wanted));
  const bool may_pass = !is_congested_ || !wanted.subject || cost_of(wanted) == 0 ||
                        (!waiting_.empty() && wanted.position < waiting_.begin()->first);
  if (has_room && may_pass && !needs_disk(wanted) && is_its_turn(wanted)) {
    pin(wanted);
    cache_.make_room();
    grant(wanted);
    if (file_ && wanted.subject && waiting_.empty()) look_ahead(*wanted.subject);
    if (cache_.has_plans()) wake();
    granted_.emplace(wanted.key, std::move(wanted));
    return true;
  }
  if (waits) {
    (wanted.is_send() ? waiting_sends_ : waiting_).emplace(wanted.position, std::move(wanted));
    wake();
  } else if (has_room && !wanted.runs.empty()) {
    load_for_later(std::move(wanted));
  }
  return false;
}

/// For a view that is not going to wait. Its data is only loaded, so that the next try succeeds.
void host_pager::load_for_later(request wanted) {
  const std::shared_ptr<paged_block> block = wanted.runs.front().block;
  if (std::exchange(block->is_requested, true)) return;
  wanted.key = wanted.subject = nullptr;
  wanted.position = 0;
  wanted.kept = handle<datum>::share(block->owner);
  for (chunk_run& run : wanted.runs) {
    run.writes = false;
    run.used = block->owner;
  }
  wanted.resume = [this, block](const std::exception_ptr&) {
    release_all(nullptr);
    const std::lock_guard lock(mutex_);
    block->is_requested = false;
  };
  waiting_.emplace(0, std::move(wanted));
  wake();
}

/// Those loads are in no queue of the graph, so a resize may free their block.
void host_pager::drop_loads_of(const paged_block& block) noexcept {
  const auto is_of_block = [&block](const request& each) {
    return !each.key && each.runs.front().block.get() == &block;
  };
  const std::exception_ptr dropped = std::make_exception_ptr(std::exception());
  if (const auto found = std::ranges::find_if(staged_, is_of_block); found != staged_.end()) {
    found->error = dropped;
    release(*found);
    finished_.splice(finished_.end(), staged_, found);
  }
  for (auto [each, last] = waiting_.equal_range(0); each != last; ++each) {
    if (is_of_block(each->second)) return fail_waiting(waiting_, each, dropped);
  }
}

bool host_pager::admit(node& subject, bool waits) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    request wanted = request_for(subject);
    return (wanted.runs.empty() && wanted.extra == 0 && wanted.epochs.empty()) ||
           submit(std::move(wanted), waits);
  } catch (const std::exception&) {
    blame(subject, std::current_exception());
    return true;
  }
}

bool host_pager::admit_copy(const void* key, datum& cell, mode how, completion resume) {
  const std::lock_guard lock(mutex_);
  datum& origin = origin_of(cell);
  return !is_paged(origin) || submit({.key = key,
                                      .runs = {run_of(block_of(origin), cell, how)},
                                      .resume = std::move(resume)},
                                     true);
}

void host_pager::anchor(datum& whole) noexcept {
  const std::lock_guard lock(mutex_);
  ++whole.host_anchors;
  if (whole.pages) anchor_pinned(*whole.pages, whole.pages->chunks);
}

void host_pager::release_anchor(datum& whole) noexcept {
  const std::lock_guard lock(mutex_);
  if (whole.host_anchors == 0) return;
  --whole.host_anchors;
  if (whole.host_anchors > 0 || !whole.pages) return;
  for (chunk& piece : whole.pages->chunks) {
    if (!std::exchange(piece.is_anchored, false)) continue;
    anchored_ -= piece.size;
    cache_.unpin(piece, never_used);
  }
  ++releases_;
  if (!waiting_.empty()) wake();
}

void* host_pager::fix_address(datum& whole) {
  const std::lock_guard lock(mutex_);
  if (!is_paged(whole)) return nullptr;
  paged_block& block = *block_of(whole);
  if (!block.map()) {
    throw out_of_memory(fmt::format("{} needs {} of addresses, which the system refused",
                                    describe(whole), describe_bytes(block.size())));
  }
  block.keeps_address = true;
  whole.host = block.address();
  return block.address();
}

void host_pager::keep_address(datum& whole) noexcept {
  const std::lock_guard lock(mutex_);
  if (!whole.pages || !whole.pages->map()) return;
  whole.pages->keeps_address = true;
  whole.host = whole.pages->address();
}

void host_pager::reallocate(datum& whole, std::size_t bytes) {
  node* const task = this_thread.current_body()->task();
  std::promise<std::exception_ptr> outcome;
  std::future<std::exception_ptr> told = outcome.get_future();
  lock_type lock(mutex_);
  if (bytes > cache_.cap()) std::rethrow_exception(no_room_for({.subject = task, .extra = bytes}));
  const auto block = std::make_shared<paged_block>(whole, bytes);
  const bool has_room = cache_.committed() + block->size() <= cache_.cap();
  const bool is_granted = submit(
      {.key = task,
       .subject = task,
       .position = task->sequence,
       .runs = {{block, block->chunks, {}, true, &whole}},
       .resume = [&outcome](std::exception_ptr error) { outcome.set_value(std::move(error)); }},
      true);
  lock.unlock();
  if (!is_granted) {
    // Waiting only for the disk, it keeps its core: other tasks that grow would fill the memory.
    std::optional<blocking_scope> blocked;
    if (!has_room || told.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready)
      blocked.emplace(blocking::briefly);
    if (const std::exception_ptr error = told.get()) {
      lock.lock();
      block->owner = nullptr;
      cache_.free(*block);
      std::rethrow_exception(error);
    }
  }
  if (whole.bytes() > 0) std::memcpy(block->address(), whole.host, whole.bytes());
  free_pages(whole);
  lock.lock();
  whole.pages = block;
  whole.host = block->address();
}

void host_pager::free_pages(datum& whole) noexcept {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<paged_block> block = std::move(whole.pages);
  if (!block) return;
  whole.host = nullptr;
  block->owner = nullptr;
  for (const chunk& piece : block->chunks) anchored_ -= piece.is_anchored ? piece.size : 0;
  if (block->is_requested) drop_loads_of(*block);
  cache_.free(*block);
  ++releases_;
  if (!waiting_.empty() || !staged_.empty() || !finished_.empty()) wake();
}

void host_pager::charge(datum& subject, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto own = granted_.find(this_thread.current_task());
  const std::size_t reserved =
      own != granted_.end() && own->first ? std::min(own->second.extra, bytes) : 0;
  const std::size_t held = file_ ? unpaged_ + anchored_ : cache_.used() - reserved;
  // A node that has reserved it must not fail for the rounding of a few bytes.
  if (held + bytes > cache_.cap() + smallest_paged) {
    throw out_of_memory(fmt::format(
        "{} needs {} of host memory; QUIESCE_HOST_MEMORY allows {}, and other data {}holds {}",
        describe(subject), describe_bytes(bytes), describe_bytes(cache_.cap()),
        file_ ? "that cannot be spilled " : "", describe_bytes(held)));
  }
  if (reserved > 0) own->second.extra -= reserved;
  cache_.set_aside(bytes - reserved);
  unpaged_ += bytes;
  if (file_ && cache_.used() > cache_.cap()) wake();
}

void host_pager::refund(std::size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  cache_.put_back(bytes);
  unpaged_ -= bytes;
  ++releases_;
  if (!waiting_.empty()) wake();
}

device_usage host_pager::usage() {
  const std::lock_guard lock(mutex_);
  return cache_.usage;
}

} // namespace quiesce::detail
