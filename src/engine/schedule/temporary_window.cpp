#include "engine/schedule/temporary_window.hpp"

#include <algorithm>
#include <bit>

namespace quiesce::detail {
namespace {

std::size_t size_class(const temporary& data) noexcept {
  return static_cast<std::size_t>(std::countr_zero(std::bit_floor(data.bytes | 1U)));
}

} // namespace

std::size_t temporary_window::allowance() const noexcept {
  const std::size_t largest = std::min(std::bit_floor(sizes_), limits_.most);
  return std::min(std::max(limits_.least, limits_.count * largest), limits_.most);
}

void temporary_window::advance() noexcept {
  const std::size_t room = allowance();
  while (!outside_.empty() && inside_bytes_ + outside_.front().bytes <= room) {
    temporary& next = outside_.front();
    outside_.pop_front();
    inside_.push_back(next);
    next.at = temporary::stage::inside;
    inside_bytes_ += next.bytes;
  }
}

void temporary_window::drop(temporary& data, std::size_t bytes, std::uint64_t after) noexcept {
  data.bytes = bytes;
  data.dropped_after = after;
  data.at = temporary::stage::outside;
  outside_.push_back(data);
  total_ += bytes;
  ++by_size_[size_class(data)];
  sizes_ |= std::uint64_t{1} << size_class(data);
  data.escaped = data.is_ahead;
  ahead_ += data.is_ahead ? bytes : 0;
  escapes_ += data.escaped ? 1 : 0;
  advance();
}

void temporary_window::admit(temporary& data, bool is_ahead) noexcept {
  data.admitted = true;
  data.is_ahead = is_ahead;
  if (is_ahead && data.is_linked()) ahead_ += data.bytes;
}

void temporary_window::note_escape(temporary& data) noexcept {
  // Otherwise its drop does that.
  if (!data.is_ahead || !data.is_linked() || data.escaped) return;
  data.escaped = true;
  ++escapes_;
}

void temporary_window::uncount(temporary& data) noexcept {
  const bool is_inside = data.at == temporary::stage::inside;
  auto& list = is_inside ? inside_ : outside_;
  list.erase(list.iterator_to(data));
  data.at = temporary::stage::forgiven;
  inside_bytes_ -= is_inside ? data.bytes : 0;
  total_ -= data.bytes;
  ahead_ -= data.is_ahead ? data.bytes : 0;
  escapes_ -= data.escaped ? 1 : 0;
  if (--by_size_[size_class(data)] == 0) sizes_ &= ~(std::uint64_t{1} << size_class(data));
}

void temporary_window::free(temporary& data) noexcept {
  if (!data.is_linked()) return;
  uncount(data);
  advance();
}

void temporary_window::forgive(std::uint64_t sequence) noexcept {
  for (auto* const list : {&inside_, &outside_}) {
    while (!list->empty() && list->front().dropped_after < sequence) uncount(list->front());
  }
  advance();
}

} // namespace quiesce::detail
