#include "engine/graph/part_table.hpp"

namespace quiesce::detail {

handle<datum> part_table::find_or_add(datum& whole, const rectangle& area, location where) {
  auto found = parts_.find(area);
  if (found == parts_.end()) {
    found =
        parts_.emplace(area, std::make_unique<datum>(whole, area, datum_kind::part, where)).first;
    added_ += sizeof(datum);
  }
  // The caller keeps the whole alive, even if the part's last handle is just being dropped.
  if (found->second->handles++ == 0) retain(&whole);
  return handle<datum>::adopt(found->second.get());
}

void part_table::trim(std::size_t cells) noexcept {
  constexpr std::size_t always_allowed = 64;
  if (added_ <= (always_allowed + (2 * cells) + left_) * sizeof(datum)) return;
  std::erase_if(parts_, [](const auto& entry) { return entry.second->handles == 0; });
  added_ = 0;
  left_ = parts_.size();
}

} // namespace quiesce::detail
