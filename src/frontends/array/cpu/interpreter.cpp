#include "frontends/array/cpu/interpreter.hpp"

#include "frontends/array/cpu/moves.hpp"
#include "frontends/array/types/errors.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <cstring>

namespace quiesce::arrays::cpu {
namespace {

constexpr std::int64_t line = 64;
constexpr std::int64_t page = 4096;
/// From this length on, a block ends with its row, and can then be used where it lies.
constexpr std::int64_t long_row = 96;

std::byte* thread_buffers(std::int64_t bytes) {
  struct alignas(line) cache_line {
    std::byte bytes[line];
  };
  thread_local std::vector<cache_line> lines;
  if (std::cmp_less(lines.size(), bytes / line))
    lines.resize(static_cast<std::size_t>(bytes / line));
  return reinterpret_cast<std::byte*>(lines.data());
}

template <class T>
void check_exponents(void* result, const void* exponents, const void*, const void*,
                     std::int64_t count) {
  const auto* const first = static_cast<const T*>(exponents);
  if (std::any_of(first, first + count, [](T each) { return each < 0; })) refuse_negative_power();
  std::memmove(result, exponents, static_cast<std::size_t>(count) * sizeof(T));
}

template <std::size_t Size>
void gather_elements(void* result, const void* offsets, const void*, const void* table,
                     std::int64_t count) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(static_cast<std::byte*>(result) + (i * std::int64_t{Size}),
                static_cast<const std::byte*>(table) + static_cast<const std::int64_t*>(offsets)[i],
                Size);
  }
}

loop loop_for(const instruction& each) noexcept {
  loop found = nullptr;
  switch (each.code) {
  case op::constant:
  case op::load:
  case op::position: return nullptr;
  case op::copy: return find_conversion(each.from, each.type);
  case op::exponent:
    return each.type == dtype::int8    ? check_exponents<std::int8_t>
           : each.type == dtype::int16 ? check_exponents<std::int16_t>
           : each.type == dtype::int32 ? check_exponents<std::int32_t>
                                       : check_exponents<std::int64_t>;
  case op::gather:
    with_size(size_of(each.type), [&found](auto size) { found = gather_elements<size>; });
    return found;
  default: return find_loop(each.code, each.from);
  }
}

bool has_table(op code) noexcept {
  return code == op::gather || code == op::search_left || code == op::search_right;
}

} // namespace

interpreter::interpreter(const kernel& work, const addresses& memory, std::int64_t longest)
    : work_(work), capacity_(longest), start_(work.shape.size(), 0) {
  for (std::size_t k = 0; k < work.operands.size(); ++k) {
    const auto [slot, offset] = work.operands[k];
    const std::int64_t* const strides = work.strides_of(k);
    bool is_even = true;
    for (std::size_t d = 1; d < work.shape.size(); ++d)
      is_even = is_even && strides[d - 1] == strides[d] * work.shape[d];
    std::byte* const first = slot == no_slot ? nullptr : memory[std::size_t(slot)] + offset;
    streams_.push_back({first, strides, strides[work.shape.size() - 1], is_even});
    all_even_ = all_even_ && is_even;
  }
  assign_buffers();
}

/// A value's buffer is used again once its last reader has run.
void interpreter::assign_buffers() {
  const auto& code = work_.code;
  small_vector<std::size_t, 16> last_reader(code.size(), code.size());
  std::int64_t widest = 1;
  for (std::size_t i = 0; i < code.size(); ++i) {
    widest = std::max(widest, size_of(code[i].type));
    for (std::size_t j = 0; j < info_of(code[i].code).arity; ++j) {
      const std::size_t value = code[i].values[j];
      const bool is_output = value == work_.value || (work_.scatters() && value == work_.offsets);
      if (!is_output && code[value].code != op::constant) last_reader[value] = i;
    }
  }
  capacity_ = std::min(capacity_, longest_block(widest));
  // The odd line keeps the buffers from falling into the same sets of the cache.
  const std::int64_t bytes = ((capacity_ * widest) + (2 * line) - 1) / line * line;
  spare_ = thread_buffers(page + (bytes * (std::ssize(code) + 1)));
  std::byte* newest = spare_ + page;
  small_vector<std::byte*, 16> unused;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const bool is_constant = code[i].code == op::constant;
    if (unused.empty() || is_constant) unused.push_back(newest += bytes);
    steps_.push_back({loop_for(code[i]), unused.back(), unused.back()});
    unused.pop_back();
    if (is_constant)
      fill(steps_[i].buffer, &work_.constants[code[i].source], capacity_, size_of(code[i].type));
    for (std::size_t j = 0; j < info_of(code[i].code).arity; ++j) {
      const std::size_t value = code[i].values[j];
      if (last_reader[value] != i) continue;
      unused.push_back(steps_[value].buffer);
      last_reader[value] = code.size();
    }
  }
}

/// A load has to wait for a recent store to the same place in another page. A full block fills a
/// page, so totals that lay just ahead of an input would delay all of its loads.
std::byte* interpreter::spare(std::int64_t first) const noexcept {
  constexpr std::int64_t reach = 8 * line;
  for (std::byte* place = spare_; place < spare_ + page; place += reach) {
    const auto is_just_behind = [=](const stream& each) {
      const auto address = reinterpret_cast<std::uintptr_t>(each.first) +
                           static_cast<std::uintptr_t>(first * each.step);
      return (reinterpret_cast<std::uintptr_t>(place) - address) % page < reach;
    };
    if (std::none_of(streams_.begin() + 1, streams_.end(), is_just_behind)) return place;
  }
  return spare_;
}

std::int64_t interpreter::seek(std::int64_t first, std::int64_t last) noexcept {
  first_ = first;
  count_ = std::min(last - first, capacity_);
  if (all_even_) return count_;
  for (std::size_t d = start_.size(); d-- > 0; first /= work_.shape[d])
    start_[d] = first % work_.shape[d];
  if (work_.shape.back() >= long_row) count_ = std::min(count_, work_.shape.back() - start_.back());
  return count_;
}

std::int64_t interpreter::offset_in(const stream& of) const noexcept {
  if (of.is_even) return first_ * of.step;
  std::int64_t offset = 0;
  for (std::size_t d = 0; d < start_.size(); ++d) offset += start_[d] * of.strides[d];
  return offset;
}

bool interpreter::is_contiguous(const stream& of, std::int64_t size) const noexcept {
  return count_ == 1 ||
         (of.step == size && (of.is_even || start_.back() + count_ <= work_.shape.back()));
}

/// Calls `visit(offset, done, count)` for each evenly spaced stretch of the block.
template <class Visit>
void interpreter::for_each_run(const stream& of, Visit visit) const noexcept {
  std::int64_t offset = offset_in(of);
  if (of.is_even) return visit(offset, 0, count_);
  const std::size_t inner = start_.size() - 1;
  const std::int64_t* const shape = work_.shape.data();
  std::int64_t at[most_dimensions];
  std::ranges::copy(start_, at);
  for (std::int64_t done = 0, column = at[inner];; column = 0) {
    const std::int64_t length = std::min(count_ - done, shape[inner] - column);
    visit(offset, done, length);
    done += length;
    if (done == count_) return;
    offset -= column * of.step;
    std::size_t d = inner - 1;
    for (; ++at[d] == shape[d]; --d) {
      offset -= (shape[d] - 1) * of.strides[d];
      at[d] = 0;
    }
    offset += of.strides[d];
  }
}

const std::byte* interpreter::load(const stream& from, std::int64_t size,
                                   std::byte* buffer) const noexcept {
  if (is_contiguous(from, size)) return from.first + offset_in(from);
  with_size(size, [&](auto fixed) {
    for_each_run(from, [=](std::int64_t offset, std::int64_t done, std::int64_t count) {
      std::byte* const to = buffer + (done * fixed);
      from.step == 0 ? repeat(to, from.first + offset, count, fixed)
                     : copy_spaced(to, fixed, from.first + offset, from.step, count, fixed);
    });
  });
  return buffer;
}

const std::byte* interpreter::run_into(std::byte* destination, std::size_t end) {
  const instruction* const code = work_.code.data();
  step* const steps = steps_.data();
  const std::size_t last = steps_.size() - 1;
  for (std::size_t i = 0; i < end; ++i) {
    const instruction& each = code[i];
    step& now = steps[i];
    if (now.apply) {
      std::byte* const out =
          destination && i == last && i == work_.value ? destination : now.buffer;
      const auto [a, b, c] = each.values;
      now.apply(out, steps[a].values, steps[b].values,
                has_table(each.code) ? streams_[each.source].first : steps[c].values, count_);
      now.values = out;
    } else if (each.code == op::load) {
      now.values = load(streams_[each.source], size_of(each.type), now.buffer);
    } else if (each.code == op::position) {
      const stream& of = streams_[each.source];
      auto* const out = reinterpret_cast<std::uint64_t*>(now.buffer);
      for_each_run(of, [&](std::int64_t offset, std::int64_t done, std::int64_t count) {
        offset += work_.operands[each.source].offset;
        // Unsigned, since the step past the last element may overflow.
        auto next = static_cast<std::uint64_t>(offset);
        const auto gap = static_cast<std::uint64_t>(of.step);
        for (auto *to = out + done, *end = to + count; to != end; ++to, next += gap) *to = next;
      });
    }
  }
  return steps[work_.value].values;
}

bool interpreter::add_products(std::byte* totals) {
  const instruction& last = work_.code.back();
  const bool is_product = last.code == op::multiply && work_.value == steps_.size() - 1;
  const loop both = is_product ? find_multiply_add(last.type) : nullptr;
  if (!both) return false;
  run_into(nullptr, work_.value);
  both(totals, values_of(last.values[0]), values_of(last.values[1]), totals, count_);
  return true;
}

void interpreter::store() {
  const stream& to = streams_[0];
  const std::int64_t size = size_of(work_.value_type());
  if (is_contiguous(to, size)) {
    std::byte* const destination = to.first + offset_in(to);
    const std::byte* const values = run_into(destination, steps_.size());
    // On some processors `memcpy` takes five times as long if the two lie at nearly the same place
    // in their pages, as after a shift by one element.
    if (values != destination)
      find_conversion(dtype::uint8, dtype::uint8)(destination, values, nullptr, nullptr,
                                                  count_ * size);
    return;
  }
  const std::byte* const values = run();
  with_size(size, [&](auto fixed) {
    for_each_run(to, [=](std::int64_t offset, std::int64_t done, std::int64_t count) {
      copy_spaced(to.first + offset, to.step, values + (done * fixed), fixed, count, fixed);
    });
  });
}

} // namespace quiesce::arrays::cpu
