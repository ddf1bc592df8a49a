#include "engine/graph/part_table.hpp"

#include <bit>

namespace quiesce::detail {

handle<datum> part_table::find_or_add(datum& whole, const rectangle& area, location where) {
  datum* part = at(made_.ahead(1));
  if (!part || part->area() != area) {
    auto found = parts_.find(area);
    if (found == parts_.end()) {
      in_order_.reserve(std::bit_ceil(in_order_.size() + 1));
      found =
          parts_.emplace(area, std::make_unique<datum>(whole, area, datum_kind::part, where)).first;
      found->second->position = in_order_.size();
      in_order_.push_back(found->second.get());
      added_ += sizeof(datum);
    }
    part = found->second.get();
  }
  made_.move_to(part->position);
  // The caller keeps the whole alive, even if the part's last handle is just being dropped.
  if (part->handles++ == 0) retain(&whole);
  return handle<datum>::adopt(part);
}

void part_table::note_use(const datum& part) noexcept {
  constexpr std::size_t fit_in_cache = 256;
  if (in_order_.size() < fit_in_cache || part.is_loose) return;
  used_.move_to(part.position);
  // Each stage reads only what the one before it has fetched.
  if (const datum* const last = at(used_.ahead(9))) {
    __builtin_prefetch(&last->owner);
    __builtin_prefetch(static_cast<const void*>(&last->whole));
    __builtin_prefetch(&last->handles, 1);
  }
  if (const datum* const later = at(used_.ahead(6)))
    __builtin_prefetch(static_cast<const void*>(later->covered.data()));
  if (const datum* const soon = at(used_.ahead(3)); soon && soon->covered.size() <= 16) {
    // Some of these may have been freed, which a prefetch does not mind.
    for (const datum* const cell : soon->covered) {
      for (std::size_t line = 0; line < 3; ++line)
        __builtin_prefetch(reinterpret_cast<const char*>(cell) + (line * cache_line));
    }
  }
}

void part_table::trim(std::size_t cells) noexcept {
  constexpr std::size_t always_allowed = 64;
  if (added_ <= (always_allowed + (2 * cells) + left_) * sizeof(datum)) return;
  std::erase_if(in_order_, [this](const datum* each) {
    return each->handles == 0 && parts_.erase(each->area()) > 0;
  });
  for (std::size_t i = 0; i < in_order_.size(); ++i) in_order_[i]->position = i;
  added_ = 0;
  left_ = parts_.size();
}

} // namespace quiesce::detail
