#include "engine/submit/uses.hpp"

#include "engine/graph/partition.hpp"
#include "engine/interfaces/element_type.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/summaries.hpp"

#include <quiesce/access_list.hpp>
#include <quiesce/error.hpp>

#include <boost/container/small_vector.hpp>
#include <fmt/format.h>

#include <unordered_map>

namespace quiesce::detail {
namespace {

[[noreturn]] void refuse_use(const node& subject, const char* verb, datum& target,
                             std::string_view reason) {
  throw usage_error(fmt::format("{} {} {}, {}", describe(subject), verb, describe(target), reason));
}

void merge_mention(edge& first, edge& again) {
  again.unqueued = true;
  if (first.how == mode::resize || again.how == mode::resize) {
    refuse_use(first.owner(), "resizes", *first.target, "and so cannot name it twice");
  }
  if (first.how != again.how) first.how = mode::update;
}

/// Needs every cut to have been made. Returns the epochs, in the order of their accesses.
std::vector<datum*> open_epochs(graph_edit& edit, const node& subject,
                                std::span<const use> accesses) {
  std::vector<datum*> epochs;
  std::vector<std::pair<datum*, datum*>> opened;
  for (const use& each : accesses) {
    if (each.how == mode::resize && std::ranges::count(accesses, each.target, &use::target) > 1) {
      refuse_use(subject, "resizes", *each.target, "and so cannot name it twice");
    }
    if (each.how != mode::reduce) continue;
    // A child names its parent's epoch itself.
    const bool joins = each.target->reduction != nullptr;
    epochs.push_back(joins ? each.target
                           : &epoch_for(edit, *each.target, *each.folding, subject.where()));
    if (!joins) opened.emplace_back(epochs.back(), each.target);
  }
  // One is closed only by the opening of another that overlaps it.
  for (const auto& [epoch, target] : opened) {
    if (epoch->reduction->closed)
      refuse_use(subject, "reduces into", *target, "which overlaps another of its reductions");
  }
  return epochs;
}

bool may_overlap(std::span<const use> accesses) noexcept {
  constexpr std::size_t most_compared = 8;
  for (std::size_t i = 1; i < accesses.size(); ++i) {
    const auto is_of_same_whole = [&](const use& each) {
      return each.target->whole == accesses[i].target->whole;
    };
    if (i == most_compared || accesses[i].how == mode::reduce ||
        std::ranges::any_of(accesses.first(i), is_of_same_whole))
      return true;
  }
  return false;
}

/// The cells that an access covers, or their summary.
std::span<datum* const> cells_for(graph_edit& edit, const node& subject, const use& access,
                                  std::span<const use> accesses) {
  const std::span<datum* const> cells = cells_of(edit, *access.target);
  if (cells.size() < fewest_summarised) return cells;
  const std::span<datum* const> summary =
      access.how == mode::read ? summary_for(edit, subject, access, accesses) : cells;
  const std::span<datum* const> chosen = summary.empty() ? cells : summary;
  access.target->cell_count.store(chosen.size(), std::memory_order_relaxed);
  return chosen;
}

} // namespace

void check_access(const node& subject, const use& access) {
  datum& target = *access.target;
  const bool ends_loan = subject.kind != node_kind::task && subject.always;
  if (target.whole->loan_ended && !ends_loan) {
    refuse_use(subject, "names", target, "whose loan has ended");
  }
  if (access.how == mode::resize && !target.alias.origin &&
      (target.borrowed || target.whole->cells)) {
    refuse_use(subject, "resizes", target,
               target.borrowed ? "whose size is fixed because it is a loan"
                               : "whose size is fixed because it is a part or has had parts");
  }
  if (access.how == mode::reduce && target.resized) {
    refuse_use(subject, "reduces into", target, "whose size is not known because tasks resize it");
  }
}

void refuse_handle(const use& what, const char* user, location where) {
  const std::string subject = fmt::format("the {} at {}", user, describe(where));
  if (!what.target) {
    throw usage_error(subject + " names an empty data handle: default-constructed, or moved from");
  }
  what.target->owner->check_process();
  throw usage_error(
      fmt::format(writes(what.how) && !what.target->writable
                      ? fmt::runtime("{} would change {}, which is a loan of const elements")
                      : fmt::runtime("{} names {}, which belongs to another runtime"),
                  subject, describe(*what.target)));
}

void check_rank(const context& owner, int rank, const char* user, location where) {
  if (rank >= 0 && rank < owner.ranks()) return;
  throw usage_error(
      fmt::format("the {} at {} names rank {}, but the runtime {}", user, describe(where), rank,
                  owner.in_cluster() ? fmt::format("has ranks 0 to {}", owner.ranks() - 1)
                                     : "has only rank 0"));
}

void merge_mentions(node& subject) {
  const std::span<edge> uses = subject.uses();
  const auto merge_all = [uses](auto&& first_of) {
    bool any = false;
    for (edge& use : uses) {
      if (edge& first = first_of(use); &first != &use) {
        merge_mention(first, use);
        any = true;
      }
    }
    for (edge& use : any ? uses : std::span<edge>{}) use.how = first_of(use).how;
  };
  if (uses.size() <= 32) {
    return merge_all([uses](const edge& use) -> edge& {
      edge* first = uses.data();
      while (first->target != use.target) ++first;
      return *first;
    });
  }
  std::unordered_map<const datum*, edge*> firsts(uses.size());
  merge_all(
      [&](edge& use) -> edge& { return *firsts.try_emplace(use.target, &use).first->second; });
}

std::size_t bind_uses(graph_edit& edit, node& subject, std::span<const use> accesses) {
  for (const use& each : accesses) check_access(subject, each);
  for (const use& each : accesses) {
    cells_of(edit, *each.target); // Makes the cuts.
    if (writes(each.how)) close_summaries(edit, *each.target);
  }
  boost::container::small_vector<std::span<datum* const>, 8> used;
  std::size_t count = 0;
  bool reduces = false;
  for (const use& each : accesses) {
    datum& target = *each.target;
    if (partition* const cells = target.whole->cells.get()) {
      cells->whole_uses = target.kind == datum_kind::part ? 0 : cells->whole_uses + 1;
      if (target.kind == datum_kind::part) cells->parts.note_use(target);
    }
    if (each.how == mode::reduce) {
      reduces = true;
      ++count;
      continue;
    }
    for (datum* const cell : used.emplace_back(cells_for(edit, subject, each, accesses))) {
      cell->queue.prefetch_tail();
      if (cell->indirect && cell->open_epoch) close_epoch(edit, *cell);
      ++count;
    }
  }
  if (count != subject.use_count) return count;

  const std::vector<datum*> epochs =
      reduces ? open_epochs(edit, subject, accesses) : std::vector<datum*>{};
  auto next_epoch = epochs.begin();
  auto next_used = used.begin();
  edge* next = subject.edges();
  for (const use& each : accesses) {
    const std::span<datum* const> cells =
        each.how == mode::reduce ? std::span(&*next_epoch++, 1) : *next_used++;
    subject.spans_cells = subject.spans_cells || cells.size() > 1;
    for (datum* const& cell : cells) {
      if (reads(each.how) && each.how != mode::reduce && !cell->written) {
        refuse_use(subject, "reads", *cell,
                   "which has never been written; give it a task with write() first");
      }
      set_use(*next, *cell, each.how);
      next->unqueued = false;
      (next++)->joined = &cell != cells.data();
    }
  }
  if (may_overlap(accesses)) merge_mentions(subject);
  return count;
}

void note_writes(const node& subject) noexcept {
  for (const edge& use : subject.uses()) {
    if (writes(use.how) && !use.target->written) use.target->written = true;
    if (use.how == mode::resize) use.target->resized = true;
  }
}

void check_argument(std::span<const buffer> buffers, std::size_t index, int rank,
                    std::size_t element_size, element_type element, bool writable) {
  std::string problem;
  if (index >= buffers.size()) {
    problem = fmt::format("the list has {}", buffers.size());
  } else if (const buffer& storage = buffers[index]; (storage.type != nullptr) != (rank == 0)) {
    problem = storage.type ? "it is an object" : "it is not an object";
  } else if (rank > 0 && storage.element_size != element_size) {
    problem =
        fmt::format("its elements have {} bytes and not {}", storage.element_size, element_size);
  } else if (storage.element_size != element_size ||
             (storage.element != element && types_differ(storage.element, element))) {
    problem = fmt::format(
        "{} of another type, {} and not {}", rank == 0 ? "it is an object" : "its elements are",
        describe_type(storage.element, storage.element_size), describe_type(element, element_size));
  } else if (rank == 1 && storage.columns != 1) {
    problem = "it is a matrix";
  } else if (writable && !writes(storage.how)) {
    problem = "the task only reads it, so the elements have to be const";
  }
  if (problem.empty()) return;
  const node* const task = this_thread.current_task();
  throw usage_error(fmt::format("{} cannot have argument {} of its list like that: {}",
                                task ? describe(*task) : "a task", index, problem));
}

} // namespace quiesce::detail
