// A view report is the view's number, and then its changes if it has any.
#include "engine/cluster/lost_write_check.hpp"

#include "engine/cluster/control_messages.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/datum_storage.hpp"
#include "engine/submit/view.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// Call it in a catch block.
std::string skipped(const std::string& view) {
  return fmt::format("quiesce: the ranks' views of {} were not compared: {}\n", view,
                     message_of(std::current_exception()));
}

} // namespace

void lost_write_check::open(node& view, datum& target, location where) noexcept {
  record added;
  added.description = fmt::format("{} from the acquire at {}", describe(target), describe(where));
  added.view = {state_of(view).storage, target.whole->clear_padding, target.shape.alignment};
  added.shown = state_of(view).shown;
  added.is_ours = target.whole->rank == rank_;
  added.unreported = ranks_ - 1;
  try {
    if (!added.is_ours) {
      const bool has_contents = reads(view.uses().front().how) || added.view.storage.type;
      added.kept = has_contents ? fingerprint(added.view) : fingerprint::of_blank(added.view);
    }
  } catch (...) {
    owner_.report(skipped(added.description));
  }
  state_of(view).checked_as = ++opened_;
  const std::lock_guard lock(mutex_);
  records_.emplace(opened_, std::move(added));
}

void lost_write_check::close(const node& view) noexcept { close(state_of(view).checked_as); }

void lost_write_check::close_all() noexcept {
  std::vector<std::uint64_t> numbers;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [number, view] : records_) numbers.push_back(number);
  }
  for (const std::uint64_t number : numbers) close(number);
}

void lost_write_check::close(std::uint64_t number) noexcept {
  std::unique_lock lock(mutex_);
  const auto found = records_.find(number);
  if (found == records_.end() || !found->second.shown) return;
  // The record stays until it is closed. Until then, other threads touch only `unreported` and
  // `changes`.
  record& own = found->second;
  auto memory = handle<datum>::share(std::exchange(own.shown, nullptr));
  lock.unlock();

  std::string view_report = text_of(std::as_bytes(std::span(&number, 1)));
  try {
    if (own.is_ours) {
      own.kept.emplace(own.view);
    } else if (own.kept) {
      view_report += own.kept->changes(own.view);
    }
  } catch (...) {
    owner_.report(skipped(own.description));
  }
  memory = {};

  lock.lock();
  own.closed = true;
  if (own.is_ours) return compare_all(std::move(lock));
  view_reports_.push_back(std::move(view_report));
  records_.erase(found);
}

std::vector<std::string> lost_write_check::view_reports() {
  const std::lock_guard lock(mutex_);
  return view_reports_;
}

bool lost_write_check::read(const view_report_counts& all, std::size_t sent) {
  if (all.empty()) return false;
  std::unique_lock lock(mutex_);
  view_reports_.erase(view_reports_.begin(),
                      view_reports_.begin() + static_cast<std::ptrdiff_t>(sent));
  bool has_changes = false;
  for (const auto& [view_report, senders] : all) {
    std::uint64_t number = 0;
    unpacker{bytes_of(view_report)}(number);
    const std::string_view changes = std::string_view(view_report).substr(sizeof number);
    has_changes = has_changes || !changes.empty();
    const auto found = records_.find(number);
    if (found == records_.end() || !found->second.is_ours) continue;
    found->second.unreported -= senders.first;
    if (!changes.empty()) found->second.changes.emplace_back(changes, senders.second);
  }
  compare_all(std::move(lock));
  return has_changes;
}

/// Needs the lock.
void lost_write_check::compare(record& view, std::string& report) {
  std::ranges::sort(view.changes, {}, &std::pair<std::string, int>::second);
  std::optional<int> undecided;
  for (const auto& [changes, rank] : std::exchange(view.changes, {})) {
    if (!view.kept) return;
    const fingerprint::outcome found = view.kept->compare(changes);
    if (found == fingerprint::outcome::unknown && !undecided) undecided = rank;
    if (found != fingerprint::outcome::lost) continue;
    view.kept.reset(); // One error for a view is enough.
    return lost_writes_.push_back(make_failure(
        std::make_exception_ptr(usage_error(fmt::format(
            "rank {} wrote other values to its view of {} than the owner, rank {}, did, and only "
            "the owner's are kept; to keep one rank's changes, use acquire(access, rank(r))",
            rank, view.description, rank_))),
        "runtime::acquire"));
  }
  if (!undecided || std::exchange(view.reported_undecided, true)) return;
  report += fmt::format(
      "quiesce: rank {} wrote either other values or fewer to its view of {} than the owner, rank "
      "{}, did; the view is too large to tell which, and only the owner's are kept\n",
      *undecided, view.description, rank_);
}

void lost_write_check::compare_all(std::unique_lock<std::mutex> lock) {
  std::string report;
  for (auto each = records_.begin(); each != records_.end();) {
    record& view = each->second;
    try {
      if (view.closed) compare(view, report);
    } catch (const std::bad_alloc&) {
      view.kept.reset();
      report += skipped(view.description);
    }
    each = view.closed && view.unreported == 0 ? records_.erase(each) : std::next(each);
  }
  lock.unlock();
  if (!report.empty()) owner_.report(report);
}

failure_list lost_write_check::lost_writes() {
  const std::lock_guard lock(mutex_);
  return lost_writes_;
}

void lost_write_check::forget(const failure_list& delivered) {
  const std::lock_guard lock(mutex_);
  std::erase_if(lost_writes_, [&](const handle<failure>& each) {
    return std::ranges::find(delivered, each.get(), &handle<failure>::get) != delivered.end();
  });
}

} // namespace quiesce::detail
