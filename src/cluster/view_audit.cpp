// A note is the view's number; then, if anything has changed, the hash, and by turns the lengths of
// the runs of units that have not changed and that have.
#include "cluster/view_audit.hpp"

#include "cluster/pair_log.hpp"
#include "runtime/access_check.hpp"
#include "runtime/data.hpp"
#include "runtime/view.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

using byte_span = std::span<const std::byte>;

/// Seven bits to a byte, since there may be a run for every element.
void put_number(std::string& note, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) note.push_back(static_cast<char>(number | 0x80U));
  note.push_back(static_cast<char>(number));
}

std::uint64_t take_number(std::string_view& note) noexcept {
  std::uint64_t number = 0;
  for (unsigned shift = 0; !note.empty(); shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(note.front());
    note.remove_prefix(1);
    number |= (byte & 0x7fU) << shift;
    if (byte < 0x80) break;
  }
  return number;
}

std::uint64_t hash_run(std::uint64_t hash, byte_span run) noexcept {
  const std::string_view text(reinterpret_cast<const char*>(run.data()), run.size());
  return mix_hash(hash, std::hash<std::string_view>{}(text));
}

std::vector<std::byte> comparable_object(const buffer& storage) {
  auto out = internals::make<packer>(true);
  storage.type->pack(out, storage.data);
  return out.take();
}

std::vector<std::byte> comparable_elements(const buffer& storage, padding_clearer clear_padding,
                                           std::size_t alignment) {
  const std::size_t width = storage.rows * storage.element_size;
  // The padding is cleared where the elements are aligned.
  std::vector<std::byte> all((width * storage.columns) + alignment);
  void* first = all.data();
  std::size_t room = all.size();
  auto* const aligned = static_cast<std::byte*>(std::align(alignment, 0, first, room));
  for (std::size_t column = 0; column < storage.columns && width > 0; ++column) {
    std::memcpy(aligned + (column * width),
                static_cast<std::byte*>(storage.data) +
                    (column * storage.ld * storage.element_size),
                width);
  }
  if (clear_padding) clear_padding(aligned, storage.rows * storage.columns);
  all.erase(all.begin(), all.begin() + (aligned - all.data()));
  all.resize(width * storage.columns);
  return all;
}

/// `before` has all the elements, or the one that they all were.
void put_changes(std::string& note, byte_span before, byte_span after, std::size_t unit) {
  std::size_t at = 0;
  std::size_t old = 0;
  const auto pass_run = [&](bool changed) {
    const std::size_t start = at;
    while (at < after.size() && changed == (std::memcmp(&before[old], &after[at], unit) != 0)) {
      at += unit;
      old = old + unit == before.size() ? 0 : old + unit;
    }
    return after.subspan(start, at - start);
  };
  std::string runs;
  std::uint64_t hash = 0;
  for (byte_span same = pass_run(false); at < after.size(); same = pass_run(false)) {
    const byte_span changed = pass_run(true);
    put_number(runs, same.size() / unit);
    put_number(runs, changed.size() / unit);
    hash = hash_run(hash, changed);
  }
  if (runs.empty()) return;
  put_number(note, hash);
  note += runs;
}

/// Whether `kept` has the values that another rank's changes left.
bool has_changes(byte_span kept, std::size_t unit, bool is_object,
                 std::string_view changes) noexcept {
  const std::uint64_t theirs = take_number(changes);
  if (is_object) return hash_run(0, kept) == theirs;
  std::uint64_t hash = 0;
  while (!changes.empty()) {
    const std::size_t skipped = take_number(changes) * unit;
    const std::size_t changed = take_number(changes) * unit;
    if (skipped + changed > kept.size()) return false;
    hash = hash_run(hash, kept.subspan(skipped, changed));
    kept = kept.subspan(skipped + changed);
  }
  return hash == theirs;
}

} // namespace

void view_audit::give_up(const record& view) noexcept {
  handle<failure> cause =
      make_failure(std::current_exception(),
                   fmt::format("the comparison of the ranks' views of {}", view.description));
  const std::lock_guard lock(mutex_);
  losses_.push_back(std::move(cause));
}

void view_audit::open(node& view, datum& target, location where) noexcept {
  const buffer storage = state_of(view).storage;
  record added;
  added.description = fmt::format("{} from the acquire at {}", describe(target), describe(where));
  added.clear_padding = target.whole->clear_padding;
  // Not every compiler can tell padding, which a structure that is written member by member keeps.
  const bool needs_contents = reads(view.uses().front().how);
  added.unit =
      needs_contents || storage.element < element_type::first_named ? storage.element_size : 1;
  added.is_object = storage.type != nullptr;
  added.is_ours = target.whole->rank == rank_;
  added.unheard = ranks_ - 1;
  try {
    if (added.is_ours) {
      // It keeps what the view ends with.
    } else if (added.is_object) {
      added.kept = comparable_object(storage);
    } else if (needs_contents) {
      added.kept = comparable_elements(storage, added.clear_padding, target.shape.alignment);
    } else if (storage.rows * storage.columns > 0) {
      // A copy to write has no contents. These are unlikely to be written.
      const buffer first{storage.data, 1, 1, 1, storage.element_size, mode::write, {}, nullptr};
      fill_stale(first);
      added.kept = comparable_elements(first, added.clear_padding, target.shape.alignment);
      fill_with(storage, *added.kept);
    }
  } catch (...) {
    give_up(added);
  }
  state_of(view).audited_as = ++opened_;
  const std::lock_guard lock(mutex_);
  records_.emplace(opened_, std::move(added));
}

void view_audit::close(const node& view) noexcept {
  const std::uint64_t number = state_of(view).audited_as;
  const buffer storage = state_of(view).storage;
  std::unique_lock lock(mutex_);
  // It stays until it is closed, and until then others touch only `unheard` and `changes`.
  record& own = records_.at(number);
  lock.unlock();

  std::string note;
  put_number(note, number);
  try {
    if (own.is_ours) {
      own.kept = own.is_object ? comparable_object(storage)
                               : comparable_elements(storage, own.clear_padding,
                                                     state_of(view).shown->shape.alignment);
    } else if (own.kept && own.is_object) {
      const contents after = comparable_object(storage);
      if (after != *own.kept) put_number(note, hash_run(0, after));
    } else if (own.kept) {
      // The copy is in one run, and is not used again.
      const std::size_t count = storage.rows * storage.columns;
      if (own.clear_padding) own.clear_padding(storage.data, count);
      put_changes(note, *own.kept,
                  {static_cast<const std::byte*>(storage.data), count * storage.element_size},
                  own.unit);
    }
  } catch (...) {
    give_up(own);
  }

  lock.lock();
  own.closed = true;
  if (own.is_ours) return compare_all();
  notes_.push_back(std::move(note));
  records_.erase(number);
}

std::vector<std::string> view_audit::notes() {
  const std::lock_guard lock(mutex_);
  return notes_;
}

void view_audit::read(const note_counts& all, std::size_t told) {
  if (all.empty()) return;
  const std::lock_guard lock(mutex_);
  notes_.erase(notes_.begin(), notes_.begin() + static_cast<std::ptrdiff_t>(told));
  for (const auto& [note, makers] : all) {
    std::string_view changes = note;
    const auto found = records_.find(take_number(changes));
    heard_changes_ = heard_changes_ || !changes.empty();
    if (found == records_.end() || !found->second.is_ours) continue;
    found->second.unheard -= makers.first;
    if (!changes.empty()) found->second.changes.emplace_back(changes, makers.second);
  }
  compare_all();
}

/// Needs the lock.
void view_audit::compare_all() {
  for (auto each = records_.begin(); each != records_.end();) {
    record& view = each->second;
    if (!view.closed) {
      ++each;
      continue;
    }
    std::ranges::sort(view.changes, {}, &std::pair<std::string, int>::second);
    for (const auto& [changes, rank] : std::exchange(view.changes, {})) {
      if (!view.kept || has_changes(*view.kept, view.unit, view.is_object, changes)) continue;
      view.kept.reset(); // One error for a view is enough.
      losses_.push_back(make_failure(
          std::make_exception_ptr(usage_error(fmt::format(
              "rank {} wrote other values to its view of {} than the owner, rank {}, did, and only "
              "the owner's are kept; to keep one rank's changes, use acquire(access, rank(r))",
              rank, view.description, rank_))),
          "runtime::acquire"));
    }
    each = view.unheard == 0 ? records_.erase(each) : std::next(each);
  }
}

failure_list view_audit::take_losses() {
  heard_changes_ = false;
  const std::lock_guard lock(mutex_);
  return std::exchange(losses_, {});
}

} // namespace quiesce::detail
