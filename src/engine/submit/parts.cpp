#include "engine/submit/parts.hpp"

#include "engine/graph/partition.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/sync_node.hpp"
#include "engine/trace/tracer.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// Joining and cutting again each stop a device's chain of tasks. It is worth that only if many
/// tasks in a row have paid for many cells.
constexpr std::size_t whole_uses_to_join = 32;
constexpr std::size_t cells_to_join = 16;

/// A cell's last reference is its partition's; the whole has none of its own.
void retire(graph_edit& edit, datum& cell) {
  if (cell.kind == datum_kind::cell) edit.drop_later(handle<datum>::adopt(&cell));
}

std::pair<datum*, datum*> cut_cell(graph_edit& edit, datum& old, const rectangle& first,
                                   const rectangle& second, location where) noexcept {
  if (old.open_epoch) close_epoch(edit, old);
  const std::array cells{new datum(*old.whole, first, datum_kind::cell, where),
                         new datum(*old.whole, second, datum_kind::cell, where)};
  const bool idle = is_idle(old);
  for (datum* const cell : cells) {
    cell->written = old.written;
    cell->version = old.version;
    if (old.history) cell->history = std::make_shared<trace_history>(*old.history);
    if (failure* const poison = idle ? old.poison.load() : nullptr) {
      retain(poison);
      cell->poison = poison;
    }
  }
  if (!idle) carry_over(edit, std::array{&old}, cells, "cut into parts", where);
  old.whole->indirect = true;
  retire(edit, old);
  return {cells[0], cells[1]};
}

void cut_out(graph_edit& edit, datum& whole, const rectangle& area, location where) {
  whole.cells->cut(area, [&](datum& old, const rectangle& first, const rectangle& second) {
    return cut_cell(edit, old, first, second, where);
  });
}

rectangle within_whole(const datum& of, const rectangle& area) noexcept {
  return {of.row + area.row, of.column + area.column, area.rows, area.columns};
}

void check_whole(datum* whole, location where) {
  if (!whole) {
    throw usage_error(
        fmt::format("the part at {} is of an empty data handle: default-constructed, or "
                    "moved from",
                    describe(where)));
  }
  whole->owner->check_process();
}

/// Such a part needs no cells in the datum itself. If it is used after all, it is cut then.
bool may_be_for_children() noexcept {
  const frame* const body = this_thread.current_body();
  return body && body->task()->use_count > 0;
}

bool is_in_range(const rectangle& area, const shape& extent) noexcept {
  return area.rows <= extent.rows && area.row <= extent.rows - area.rows &&
         area.columns <= extent.columns && area.column <= extent.columns - area.columns;
}

/// For a task's children, which mostly use it once: it is in no table, and so needs no lock.
handle<datum> make_loose_part(datum& of, const rectangle& area, location where) {
  auto part = std::make_unique<datum>(*of.whole, within_whole(of, area), datum_kind::part, where);
  part->lease = of.lease && of.lease->thread == &this_thread
                    ? of.lease
                    : std::make_shared<const whole_lease>(
                          whole_lease{handle<datum>::share(of.whole), &this_thread});
  part->is_loose = true;
  part->handles.store(1, std::memory_order_relaxed); // Only this thread has it yet.
  return handle<datum>::adopt(part.release());
}

void start_partition(datum& whole) {
  if (whole.cells) return;
  whole.cells = std::make_unique<partition>(whole);
  whole.has_parts.store(true, std::memory_order_release);
}

/// The start of piece `index` of `size`.
std::size_t start_of(std::size_t index, std::size_t pieces, std::size_t size) noexcept {
  return (index * (size / pieces)) + std::min(index, size % pieces);
}

/// Cuts in halves, so that a cell is not many sync nodes away from the whole.
struct splitter {
  /// So many are cut off one by one. That spaces their records evenly in memory, and a sweep over
  /// them then runs several times as fast.
  static constexpr std::size_t longest_run = 128;

  datum& of;
  shape extent;
  std::size_t row_pieces;
  std::size_t column_pieces;
  location where;

  /// Adds a block of pieces to `parts`, column by column.
  void add(const rectangle& pieces, std::vector<handle<datum>>& parts) const {
    if (pieces.columns == 1 && pieces.rows <= longest_run) {
      for (rectangle one{pieces.row, pieces.column, 1, 1}; one.row < pieces.row + pieces.rows;
           ++one.row) {
        parts.push_back(make_part(&of, area_of(one), where));
      }
      return;
    }
    rectangle first = pieces;
    rectangle second = pieces;
    if (pieces.columns > 1) {
      first.columns /= 2;
      second.column += first.columns;
      second.columns -= first.columns;
    } else {
      first.rows /= 2;
      second.row += first.rows;
      second.rows -= first.rows;
    }
    cut(area_of(first));
    add(first, parts);
    add(second, parts);
  }

  rectangle area_of(const rectangle& pieces) const noexcept {
    const std::size_t row = start_of(pieces.row, row_pieces, extent.rows);
    const std::size_t column = start_of(pieces.column, column_pieces, extent.columns);
    return {row, column, start_of(pieces.row + pieces.rows, row_pieces, extent.rows) - row,
            start_of(pieces.column + pieces.columns, column_pieces, extent.columns) - column};
  }

  /// Refusing is left to `make_part`.
  void cut(const rectangle& area) const {
    datum& whole = *of.whole;
    graph_edit edit(*whole.owner);
    if (area.rows == 0 || area.columns == 0 || whole.resized || whole.loan_ended ||
        edit.owner.stopped || may_be_for_children())
      return;
    start_partition(whole);
    cut_out(edit, whole, within_whole(of, area), where);
  }
};

} // namespace

void carry_over(graph_edit& edit, std::span<datum* const> from, std::span<datum* const> to,
                const char* name, location where) noexcept {
  for (const bool last : {false, true}) {
    const handle<node> sync_node = make_sync_node(edit.owner, name, from.size() + to.size(), where);
    sync_node->always = last;
    // A parent that has waited for a child finds that child's result by the cells that it had.
    state_of(*sync_node).carries = !from.front()->whole->alias.origin;
    edge* next = sync_node->edges();
    for (datum* const cell : from) set_use(*next++, *cell, last ? mode::write : mode::read);
    for (datum* const cell : to) set_use(*next++, *cell, last ? mode::read : mode::write);
    edit.link(*sync_node);
  }
}

handle<datum> add_part(graph_edit& edit, datum& of, const rectangle& area, location where) {
  datum& whole = *of.whole;
  const auto refuse_part = [&](std::string_view reason) {
    throw usage_error(
        fmt::format("the part at {} is of {}, {}", describe(where), describe(of), reason));
  };
  if (whole.resized) refuse_part("whose size is not known because tasks resize it");
  if (whole.loan_ended) refuse_part("whose loan has ended");
  const shape& extent = of.shape;
  if (!is_in_range(area, extent)) {
    refuse_part(extent.columns == 1 && area.columns == 1 && area.column == 0
                    ? fmt::format("which has {} elements; {} from index {} are out of range",
                                  extent.rows, area.rows, area.row)
                    : fmt::format("which is {} x {}; {} x {} from ({}, {}) is out of range",
                                  extent.rows, extent.columns, area.rows, area.columns, area.row,
                                  area.column));
  }
  if (area.rows == 0 || area.columns == 0) {
    // It overlaps nothing.
    auto empty =
        handle<datum>::adopt(new datum(of.owner, extent.with_size(area.rows, area.columns), where));
    empty->written = true;
    empty->made_by = made_by_anybody;
    empty->rank = whole.rank;
    empty->id = whole.id;
    empty->declared_rows = area.rows;
    empty->writable = of.writable;
    return empty;
  }
  start_partition(whole);
  handle<datum> part = whole.cells->parts.find_or_add(whole, within_whole(of, area), where);
  if (part->covered_version == whole.cells->version()) return part;
  whole.cells->parts.trim(whole.cells->size());
  // Now, while the data may not be on a device yet.
  if (!edit.owner.stopped && !may_be_for_children()) find_cells(edit, *part);
  return part;
}

std::span<datum* const> find_cells(graph_edit& edit, datum& subject) {
  partition& cells = *subject.whole->cells;
  if (subject.covered_version == cells.version()) return subject.covered;
  cut_out(edit, *subject.whole, subject.area(), subject.made_at);
  const std::size_t room = subject.covered.capacity();
  cells.list(subject.area(), subject.covered);
  if (subject.kind == datum_kind::part)
    cells.parts.note_growth((subject.covered.capacity() - room) * sizeof(void*));
  subject.covered_version = cells.version();
  subject.cell_count.store(subject.covered.size(), std::memory_order_relaxed);
  return subject.covered;
}

void update_indirect(datum& subject) noexcept {
  subject.indirect =
      subject.loan_ended || subject.open_epoch || (subject.cells && subject.cells->is_cut());
}

datum* due_for_joining(graph_edit& edit, std::span<const use> accesses) {
  for (const use& each : accesses) {
    datum& subject = *each.target;
    if (exclusive(each.how) && subject.cells && subject.cells->whole_uses >= whole_uses_to_join &&
        subject.covered.size() >= cells_to_join &&
        std::ranges::none_of(subject.covered, [](datum* cell) { return bool(cell->open_epoch); })) {
      edit.drop_later(handle<datum>::share(&subject));
      return &subject;
    }
  }
  return nullptr;
}

void join_cells(graph_edit& edit, datum& subject) noexcept {
  const std::span<datum* const> cells = subject.covered;
  carry_over(edit, cells, std::array{&subject}, "joining of parts", subject.made_at);
  subject.written = true;
  subject.history.swap(cells.front()->history);
  for (datum* const cell : cells) retire(edit, *cell);
  subject.cells->reset();
  subject.cell_count.store(1, std::memory_order_relaxed);
  update_indirect(subject);
}

handle<datum> make_part(datum* whole, const rectangle& area, location where) {
  check_whole(whole, where);
  if (may_be_for_children() && whole->whole->has_parts.load(std::memory_order_acquire) &&
      area.rows > 0 && area.columns > 0 && is_in_range(area, whole->shape)) {
    return make_loose_part(*whole, area, where);
  }
  graph_edit edit(*whole->owner);
  return add_part(edit, *whole, area, where);
}

std::vector<handle<datum>> split(datum* whole, std::size_t row_pieces, std::size_t column_pieces,
                                 location where) {
  constexpr std::size_t most_pieces = std::size_t{1} << 24;
  check_whole(whole, where);
  if (row_pieces == 0 || column_pieces == 0 || row_pieces > most_pieces / column_pieces) {
    throw usage_error(
        fmt::format("the split at {} is into {} pieces; the limits are 1 and {}", describe(where),
                    column_pieces == 1 ? std::to_string(row_pieces)
                                       : fmt::format("{} x {}", row_pieces, column_pieces),
                    most_pieces));
  }
  std::vector<handle<datum>> parts;
  parts.reserve(row_pieces * column_pieces);
  splitter{*whole, shape_of(whole), row_pieces, column_pieces, where}.add(
      {0, 0, row_pieces, column_pieces}, parts);
  return parts;
}

handle<failure> poison_of(datum& subject) {
  graph_edit edit(*subject.owner);
  for (datum* const cell : cells_of(edit, subject)) {
    if (failure* const poison = cell->poison.load()) return handle<failure>::share(poison);
  }
  return {};
}

} // namespace quiesce::detail
