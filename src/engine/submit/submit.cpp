// Turns what the builder has gathered into a node of the graph.
#include "engine/submit/submit.hpp"

#include "base/process/exit_flag.hpp"
#include "engine/graph/captures.hpp"
#include "engine/submit/nested_tasks.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/uses.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

template <class Visit> void for_each_source(const task_settings& settings, Visit&& visit) {
  if (node* const first = internals::state(settings.first_after).get()) visit(*first);
  for (const event& each : settings.more_after) {
    if (node* const source = internals::state(each).get()) visit(*source);
  }
}

/// A task that is not in the graph yet. If it never gets there, its closure is destroyed.
class draft {
public:
  draft(const task_settings& settings, const body_table& table, std::uint8_t kinds,
        std::span<const use> accesses, bool is_held, location where)
      : settings_(settings), table_(table), accesses_(accesses), where_(where), kinds_(kinds),
        afters_(is_held ? 1 : 0) {
    for_each_source(settings, [this](const node& source) {
      if (inherited_pending(source)) refuse_forked();
      if (is_recorded_event(source)) std::rethrow_exception(source.cause->exception);
      ++afters_;
    });
  }
  draft(const draft&) = delete;
  ~draft() { discard(); }

  /// Makes the node, or a new one with another number of uses, and moves the closure there.
  [[gnu::always_inline]] node& make(std::size_t uses, void* closure) {
    context& owner = *settings_.owner;
    capture_search captures(owner, table_, closure, accesses_);
    auto made =
        handle<node>::adopt(make_node(owner, node_kind::task,
                                      {uses, afters_, table_.size, table_.alignment, settings_.name,
                                       owner.trace != nullptr, captures.size()},
                                      where_));
    node& task = *made;
    task.table = &table_;
    task.priority = settings_.priority;
    task.flops = static_cast<float>(std::min(settings_.flops, 1e30));
    task.device = static_cast<std::int8_t>(settings_.device);
    task.kinds = kinds_ & every_kind;
    task.always = settings_.always;
    task.brief = settings_.brief;
    task.internal = settings_.internal.has_value();
    for (const use& each : accesses_) {
      if (each.how == mode::commute) task.commutes = true;
      if (each.how == mode::reduce) task.reduces = true;
    }
    // A task that commutes cannot follow its predecessors on a device before it has its commute
    // locks.
    task.path = owner.config.schedule ? route::held
                : kinds_ == cpu_only  ? route::host
                : task.commutes       ? route::deferred
                                      : route::offered;
    task.offered = task.path == route::offered;
    table_.move(closure, task.payload());
    if (captures.size() != 0) captures.record(task, closure);
    discard();
    task_ = std::move(made);
    return task;
  }
  handle<node> take() noexcept { return std::move(task_); }

private:
  void discard() noexcept {
    if (task_) destroy_closure(*task_);
  }

  const task_settings& settings_;
  const body_table& table_;
  std::span<const use> accesses_;
  location where_;
  std::uint8_t kinds_;
  std::size_t afters_;
  handle<node> task_;
};

/// Links a task that is counted and whose uses are bound, and returns its number.
[[gnu::always_inline]] inline std::uint64_t admit(graph_edit& edit, node& task,
                                                  const task_settings& settings, bool direct) {
  if (!direct) note_writes(task);
  edge* after = task.afters().data();
  for_each_source(settings, [&](node& source) {
    if (source.owner != task.owner && !source.ended()) task.owner->follows_others = true;
    retain(&source);
    (after++)->source = &source;
  });
  return edit.link(task);
}

std::vector<handle<node>> pending_sources(const task_settings& settings) {
  std::vector<handle<node>> sources;
  for_each_source(settings, [&sources](node& source) {
    if (!source.ended()) sources.push_back(handle<node>::share(&source));
  });
  return sources;
}

struct nesting {
  /// Null unless the task takes its parent's place.
  nested_tasks* among = nullptr;
  bool is_held = false;
};

[[gnu::noinline]] nesting place_child(const task_settings& settings, std::span<const use> accesses,
                                      location where) {
  nested_tasks* const siblings =
      settings.unnested ? nullptr : nested_tasks::for_child(*settings.owner, accesses);
  const child_access found = siblings ? siblings->held().compare(accesses) : child_access{};
  bool has_sources = false;
  for_each_source(settings,
                  [&](const node& source) { has_sources = has_sources || !source.ended(); });
  const auto would_overtake = [siblings](const use& each) {
    return siblings->would_overtake(*each.target->whole);
  };
  const bool is_behind = siblings && settings.keeps_order &&
                         (siblings->has_outsider || std::ranges::any_of(accesses, would_overtake));
  if (found.takes_place() && !is_behind &&
      !((has_sources || found.uses_own_data) &&
        siblings->depends_on_later_task(accesses, pending_sources(settings))))
    return {siblings, found.conflicts && siblings->holds_back()};
  if (settings.unnested || found.outside || found.shares_data || has_sources)
    this_thread.current_body()->has_later_child = true;
  if (found.shares_data) siblings->has_outsider = true;
  for (const use& each :
       settings.keeps_order && !settings.unnested ? accesses : std::span<const use>{}) {
    if (!is_made_by(*this_thread.current_body()->task(), *each.target->whole))
      each.target->whole->left_out_at = settings.owner->last_sequence() + 1;
  }
  if (found.shares_data && !is_behind && settings.owner->config.check)
    siblings->report_outsider(found.outside, settings.name, where);
  return {};
}

std::span<const use> translate(graph_edit& edit, nested_tasks& siblings, const node& task,
                               std::span<const use> accesses, nested_tasks::translation& result) {
  for (const use& each : accesses) check_access(task, each);
  siblings.translate(edit, accesses, result);
  return {result.accesses.data(), result.accesses.size()};
}

/// There are two copies, so that a task with no parent pays nothing for nesting.
template <bool IsChild>
handle<node> submit_task(const task_settings& settings, std::span<const use> accesses,
                         const body_table& table, void* closure, location where) {
  local_runtime& owner = runtime_of(*settings.owner);
  nesting nested;
  if constexpr (IsChild) nested = place_child(settings, accesses, where);
  std::size_t uses = 0;
  for (const use& each : accesses) uses += nested.among ? 1 : guess_uses(each);
  const bool plain = table.kinds == cpu_only && settings.kinds == every_kind;
  draft pending(settings, table, plain ? cpu_only : usable_kinds(settings, table, accesses, where),
                accesses, nested.is_held, where);

  // It goes round again only if the guess at the number of uses was wrong.
  std::uint64_t number = 0;
  node* at_once = nullptr;
  while (number == 0) {
    node& task = pending.make(uses, closure);
    closure = task.payload();
    bool direct = uses == accesses.size() && !task.reduces && !nested.among;
    if (direct) fill_direct(task, accesses);
    [[maybe_unused]] std::conditional_t<IsChild, nested_tasks::translation, bool> translated;
    graph_edit edit(owner);
    if (owner.stopped) refuse_task(where, "was submitted to a runtime that has ended");
    direct = direct && are_direct(task);
    std::span<const use> bound = accesses;
    if constexpr (IsChild) {
      if (nested.among) {
        bound = translate(edit, *nested.among, task, accesses, translated);
        direct = bound.size() == 1 && uses == 1 && !task.reduces;
        if (direct) fill_direct(task, bound);
        direct = direct && are_direct(task);
      }
    }
    if (!direct) uses = bind_uses(edit, task, bound);
    if (uses != task.use_count) continue;
    datum* const fragmented = direct || settings.always ? nullptr : due_for_joining(edit, bound);
    edit.count(task, settings.group.get(), true);
    // Nothing can fail from here on.
    if (nested.among) nested.among->adopt(task, accesses, nested.is_held);
    number = admit(edit, task, settings, direct);
    if (settings.internal) owner.sequence += *settings.internal;
    if (fragmented) join_cells(edit, *fragmented);
    edit.unlock();
    if (number == 1 || this_thread.is_past_exit) renew_exit_handler();
    if (owner.config.schedule) owner.note_submission(task);
    if (settings.brief_launch && task.offered && (!table.suits_thread || table.suits_thread())) {
      this_thread.brief_launch = &task;
      dispatch_submitted(edit.ready, owner);
      this_thread.brief_launch = nullptr;
    }
    if (settings.brief) at_once = dispatch_all_but(task, edit.ready);
  }
  if (at_once) run_at_once(*at_once);
  ++this_thread.submissions;
  owner.pressure.pace(owner, number);
  owner.returned.fetch_add(1, std::memory_order_release);
  return pending.take();
}

} // namespace

std::uint8_t usable_kinds(const task_settings& settings, const body_table& table,
                          std::span<const use> accesses, location where) {
  for (const use& each : accesses) {
    if (each.target->type && table.kinds != cpu_only) {
      refuse_task(where,
                  fmt::format("has a body for a device and names {}; objects stay in host memory",
                              describe(*each.target)));
    }
  }
  const device_catalog& catalog = runtime_of(*settings.owner).device_list;
  const bool stays_on_cpu = (settings.kinds & table.kinds) == cpu_only;
  std::uint8_t present = 0;
  for (const device& each : stays_on_cpu ? catalog.known() : catalog.all()) {
    if (settings.device == any_device || settings.device == each.index) {
      present |= kind_bit(each.kind);
    }
  }
  const std::uint8_t usable = present & settings.kinds & table.kinds;
  if (usable != 0) return usable;
  if ((settings.kinds & table.kinds) == 0) {
    refuse_task(where, "is pinned to a kind of device that it has no body for");
  }
  std::string names;
  for (const device& each : catalog.all()) {
    names += (names.empty() ? "" : ",") + each.name;
  }
  refuse_task(where, fmt::format("can run on none of the runtime's devices ({}); `quiesce devices` "
                                 "says why one is off",
                                 names));
}

int runner_of(std::span<const use> accesses) noexcept {
  int reader = no_rank;
  int reducer = no_rank;
  for (const use& each : accesses) {
    const int rank = each.target->whole->rank;
    int& first = each.how == mode::reduce ? reducer : reader;
    if (rank != no_rank && writes(each.how) && each.how != mode::reduce) return rank;
    if (first == no_rank) first = rank;
  }
  return reader != no_rank ? reader : reducer;
}

void refuse_task(location where, std::string_view reason) {
  throw usage_error(fmt::format("the task at {} {}", describe(where), reason));
}

handle<node> submit_here(const task_settings& settings, std::span<const use> accesses,
                         const body_table& table, void* closure, location where) {
  return this_thread.current_body() ? submit_task<true>(settings, accesses, table, closure, where)
                                    : submit_task<false>(settings, accesses, table, closure, where);
}

} // namespace quiesce::detail
