#include "engine/submit/summaries.hpp"

#include "engine/graph/rectangles.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/sync_node.hpp"

namespace quiesce::detail {
namespace {

/// Opening and closing one each cost as much as a read.
constexpr std::uint32_t reads_to_open = 16;
constexpr std::size_t most_summaries = 16;
constexpr std::size_t most_accesses = 64;

/// Links a sync node that reads the cells and writes their summary.
void link_between(graph_edit& edit, std::span<datum* const> cells, datum& summary, bool closes) {
  const handle<node> sync_node =
      make_sync_node(edit.owner, closes ? "end of the reads of many parts" : "read of many parts",
                     cells.size() + 1, summary.made_at);
  sync_node->always = closes;
  edge* next = sync_node->edges();
  for (datum* const cell : cells) set_use(*next++, *cell, mode::read);
  set_use(*next, summary, mode::write);
  edit.link(*sync_node);
}

void close(graph_edit& edit, datum& summary) noexcept {
  if (!is_idle(summary)) {
    std::vector<datum*> cells;
    summary.whole->cells->list(summary.area(), cells);
    link_between(edit, cells, summary, true);
  }
  edit.drop_later(handle<datum>::adopt(&summary));
}

/// A clean-up task needs the cells that are not poisoned. Traces, other ranks and loans of device
/// memory go by the real cells. The uses of one task must not overlap.
bool may_use_summary(const node& reader, const use& access,
                     std::span<const use> accesses) noexcept {
  const datum& whole = *access.target->whole;
  const auto overlaps = [&](const use& other) {
    return &other != &access && other.target->whole == &whole &&
           overlap(other.target->area(), access.target->area()) > 0;
  };
  return reader.kind == node_kind::task && !reader.always && !reader.traced &&
         (whole.rank == no_rank || !whole.owner->in_cluster()) && whole.home == host_memory_node &&
         accesses.size() <= most_accesses && std::ranges::none_of(accesses, overlaps);
}

/// A summary's contents pass through the host, which would slow a device that writes the cells
/// between its reads.
bool is_due(const node& reader, datum& subject) noexcept {
  const auto writes = static_cast<std::uint32_t>(subject.whole->cells->writes);
  const bool was_written = std::exchange(subject.writes_at_last_read, writes) != writes;
  const bool may_leave_host = reader.kinds != cpu_only;
  if (was_written && may_leave_host) subject.reads = 0;
  return ++subject.reads >= (may_leave_host ? 16 : 1) * reads_to_open;
}

} // namespace

std::span<datum* const> summary_for(graph_edit& edit, const node& reader, const use& access,
                                    std::span<const use> accesses) {
  if (!may_use_summary(reader, access, accesses)) return {};
  datum& subject = *access.target;
  auto& open = subject.whole->cells->summaries;
  if (const auto known = std::ranges::find(open, subject.area(), &datum::area); known != open.end())
    return {&*known, 1};

  const std::span<datum* const> cells = cells_of(edit, subject);
  if (!is_due(reader, subject) || open.size() == most_summaries ||
      !std::ranges::all_of(cells, &datum::written))
    return {};
  subject.reads = 0;
  for (datum* const cell : cells) {
    if (cell->open_epoch) close_epoch(edit, *cell);
  }
  open.reserve(most_summaries); // The spans into it have to stay valid.
  datum& summary = *open.emplace_back(
      new datum(*subject.whole, subject.area(), datum_kind::cell, subject.made_at));
  summary.written = true;
  link_between(edit, cells, summary, false);
  return {&open.back(), 1};
}

void close_overlapping_summaries(graph_edit& edit, datum& subject) noexcept {
  std::erase_if(subject.whole->cells->summaries, [&](datum* summary) {
    const bool overlaps = overlap(summary->area(), subject.area()) > 0;
    if (overlaps) close(edit, *summary);
    return overlaps;
  });
}

} // namespace quiesce::detail
