#include "engine/submit/held_data.hpp"

#include "engine/graph/rectangles.hpp"
#include "engine/submit/reduction.hpp"

namespace quiesce::detail {
namespace {

/// How many elements of `area` the task holds; or with `written`, holds to write.
std::size_t elements_held(const held_datum& held, const rectangle& area, bool written) noexcept {
  std::size_t count = 0;
  for (const edge* const use : held.uses) {
    if (!written || writes(use->how)) count += overlap(area, area_in_origin(*use->target));
  }
  return count;
}

} // namespace

held_data::held_data(const node& task) : task_(task) {
  constexpr std::size_t most_without_index = 8;
  if (task.use_count > most_without_index)
    index_ = std::make_unique<decltype(index_)::element_type>();
  for (edge& use : task.uses()) {
    if (use.how == mode::reduce) {
      if (!use.unqueued) epochs_.push_back(&use);
      continue;
    }
    datum& origin = origin_of(*use.target);
    const rectangle area = area_in_origin(*use.target);
    const held_datum* const known = find(origin);
    if (!known && index_) index_->emplace(&origin, held_.size());
    held_datum& held = known ? held_[static_cast<std::size_t>(known - held_.data())]
                             : held_.emplace_back(held_datum{.origin = &origin, .extent = area});
    if (!use.joined) held.arguments.push_back({area, true, false});
    held_datum::argument& argument = held.arguments.back();
    argument = {hull(argument.area, area), argument.writes_all && writes(use.how),
                argument.writes_some || writes(use.how)};
    if (use.unqueued) continue;
    held.is_entire = held.uses.empty() && (use.target->alias.resizable || area == origin.area());
    held.uses.push_back(&use);
    held.extent = hull(held.extent, area);
    held.writes = held.writes || writes(use.how);
  }
}

const held_datum* held_data::find(const datum& origin) const noexcept {
  if (index_) {
    const auto found = index_->find(&origin);
    return found == index_->end() ? nullptr : &held_[found->second];
  }
  const auto found = std::ranges::find(held_, &origin, &held_datum::origin);
  return found == held_.end() ? nullptr : &*found;
}

edge* held_data::find_epoch(const use& access) const noexcept {
  if (access.how != mode::reduce || access.folding->in_order) return nullptr;
  const auto found = std::ranges::find_if(epochs_, [&access](const edge* each) {
    const reduction_epoch& epoch = *each->target->reduction;
    return !epoch.in_order && epoch.origin == access.target->whole &&
           epoch.origin_area == access.target->area() && epoch.has_operator(*access.folding) &&
           epoch.devices() >= devices_for(*access.target);
  });
  return found == epochs_.end() ? nullptr : *found;
}

const held_datum::argument* held_data::argument_with(const held_datum& held,
                                                     const rectangle& area) const noexcept {
  const std::size_t count = held.arguments.size();
  if (count == 1) return contains(held.arguments[0].area, area) ? held.arguments.data() : nullptr;
  const std::size_t start = last_argument_.load(std::memory_order_relaxed);
  for (std::size_t i = start; i < start + count; ++i) {
    if (!contains(held.arguments[i % count].area, area)) continue;
    last_argument_.store(i % count, std::memory_order_relaxed);
    return &held.arguments[i % count];
  }
  return nullptr;
}

bool held_data::writes_to(const held_datum& held, const rectangle& area) const noexcept {
  if (!held.writes || held.is_entire) return held.writes;
  const held_datum::argument* const argument = argument_with(held, area);
  if (argument && argument->writes_all == argument->writes_some) return argument->writes_all;
  return elements_held(held, area, true) > 0;
}

void held_data::compare_one(const use& access, child_access& result) const noexcept {
  const datum& origin = *access.target->whole;
  if (is_made_by(task_, origin)) {
    result.uses_own_data = true;
    return;
  }
  if (find_epoch(access)) {
    result.shares_data = true;
    return;
  }
  const held_datum* const held = find(origin);
  const bool must_write = writes(access.how);
  bool suffices = false;
  if (!held) {
    result.shares_data =
        result.shares_data || std::ranges::any_of(epochs_, [&origin](const edge* each) {
          return each->target->reduction->origin == &origin;
        });
  } else if (held->is_entire) {
    suffices = held->writes || !must_write;
    result.shares_data = true;
    result.conflicts = result.conflicts || held->writes;
  } else {
    const rectangle area = access.target->area();
    const held_datum::argument* const argument = argument_with(*held, area);
    suffices = (argument && (argument->writes_all || !must_write)) ||
               elements_held(*held, area, must_write) == area.rows * area.columns;
    result.shares_data = result.shares_data || suffices || elements_held(*held, area, false) > 0;
    result.conflicts = result.conflicts || writes_to(*held, area);
  }
  if (!suffices && !result.outside) result.outside = &access;
}

child_access held_data::compare(std::span<const use> accesses) const noexcept {
  child_access result;
  for (const use& each : accesses) compare_one(each, result);
  return result;
}

} // namespace quiesce::detail
