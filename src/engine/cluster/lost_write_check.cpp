// A note is the view's number, and then its changes if it has any.
#include "engine/cluster/lost_write_check.hpp"

#include "engine/cluster/control_messages.hpp"
#include "engine/runtime/core.hpp"
#include "engine/runtime/data.hpp"
#include "engine/runtime/view.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

/// For a handler.
std::string skipped(const std::string& view) {
  return fmt::format("quiesce: the ranks' views of {} were not compared: {}\n", view,
                     message_of(std::current_exception()));
}

} // namespace

void view_audit::open(node& view, datum& target, location where) noexcept {
  record added;
  added.description = fmt::format("{} from the acquire at {}", describe(target), describe(where));
  added.view = {state_of(view).storage, target.whole->clear_padding, target.shape.alignment};
  added.shown = state_of(view).shown;
  added.is_ours = target.whole->rank == rank_;
  added.unheard = ranks_ - 1;
  try {
    if (!added.is_ours) {
      const bool has_contents = reads(view.uses().front().how) || added.view.storage.type;
      added.kept = has_contents ? fingerprint(added.view) : fingerprint::of_blank(added.view);
    }
  } catch (...) {
    owner_.report(skipped(added.description));
  }
  state_of(view).audited_as = ++opened_;
  const std::lock_guard lock(mutex_);
  records_.emplace(opened_, std::move(added));
}

void view_audit::close(const node& view) noexcept { close(state_of(view).audited_as); }

void view_audit::close_all() noexcept {
  std::vector<std::uint64_t> numbers;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [number, view] : records_) numbers.push_back(number);
  }
  for (const std::uint64_t number : numbers) close(number);
}

void view_audit::close(std::uint64_t number) noexcept {
  std::unique_lock lock(mutex_);
  const auto found = records_.find(number);
  if (found == records_.end() || !found->second.shown) return;
  // It stays until it is closed, and until then others touch only `unheard` and `changes`.
  record& own = found->second;
  auto memory = handle<datum>::share(std::exchange(own.shown, nullptr));
  lock.unlock();

  std::string note = text_of(std::as_bytes(std::span(&number, 1)));
  try {
    if (own.is_ours) {
      own.kept.emplace(own.view);
    } else if (own.kept) {
      note += own.kept->changes(own.view);
    }
  } catch (...) {
    owner_.report(skipped(own.description));
  }
  memory = {};

  lock.lock();
  own.closed = true;
  if (own.is_ours) return compare_all(std::move(lock));
  notes_.push_back(std::move(note));
  records_.erase(found);
}

std::vector<std::string> view_audit::notes() {
  const std::lock_guard lock(mutex_);
  return notes_;
}

bool view_audit::read(const note_counts& all, std::size_t told) {
  if (all.empty()) return false;
  std::unique_lock lock(mutex_);
  notes_.erase(notes_.begin(), notes_.begin() + static_cast<std::ptrdiff_t>(told));
  bool has_changes = false;
  for (const auto& [note, makers] : all) {
    std::uint64_t number = 0;
    unpacker{bytes_of(note)}(number);
    const std::string_view changes = std::string_view(note).substr(sizeof number);
    has_changes = has_changes || !changes.empty();
    const auto found = records_.find(number);
    if (found == records_.end() || !found->second.is_ours) continue;
    found->second.unheard -= makers.first;
    if (!changes.empty()) found->second.changes.emplace_back(changes, makers.second);
  }
  compare_all(std::move(lock));
  return has_changes;
}

/// Needs the lock.
void view_audit::compare(record& view, std::string& report) {
  std::ranges::sort(view.changes, {}, &std::pair<std::string, int>::second);
  std::optional<int> doubted;
  for (const auto& [changes, rank] : std::exchange(view.changes, {})) {
    if (!view.kept) return;
    const fingerprint::outcome found = view.kept->compare(changes);
    if (found == fingerprint::outcome::unknown && !doubted) doubted = rank;
    if (found != fingerprint::outcome::lost) continue;
    view.kept.reset(); // One error for a view is enough.
    return losses_.push_back(make_failure(
        std::make_exception_ptr(usage_error(fmt::format(
            "rank {} wrote other values to its view of {} than the owner, rank {}, did, and only "
            "the owner's are kept; to keep one rank's changes, use acquire(access, rank(r))",
            rank, view.description, rank_))),
        "runtime::acquire"));
  }
  if (!doubted || std::exchange(view.has_doubt, true)) return;
  report += fmt::format(
      "quiesce: rank {} wrote either other values or fewer to its view of {} than the owner, rank "
      "{}, did; the view is too large to tell which, and only the owner's are kept\n",
      *doubted, view.description, rank_);
}

void view_audit::compare_all(std::unique_lock<std::mutex> lock) {
  std::string report;
  for (auto each = records_.begin(); each != records_.end();) {
    record& view = each->second;
    try {
      if (view.closed) compare(view, report);
    } catch (const std::bad_alloc&) {
      view.kept.reset();
      report += skipped(view.description);
    }
    each = view.closed && view.unheard == 0 ? records_.erase(each) : std::next(each);
  }
  lock.unlock();
  if (!report.empty()) owner_.report(report);
}

failure_list view_audit::losses() {
  const std::lock_guard lock(mutex_);
  return losses_;
}

void view_audit::forget(const failure_list& delivered) {
  const std::lock_guard lock(mutex_);
  std::erase_if(losses_, [&](const handle<failure>& each) {
    return std::ranges::find(delivered, each.get(), &handle<failure>::get) != delivered.end();
  });
}

} // namespace quiesce::detail
