// Drives the interpreter over a kernel's index space, for the sinks that write each value.
#include "frontends/array/cpu/interpreter.hpp"
#include "frontends/array/cpu/moves.hpp"
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"

#include <cstring>

namespace quiesce::arrays::cpu {
namespace {

/// Ranges start at multiples of this, so that two cores never write to one cache line.
constexpr std::int64_t stride_of_work = 1024;

void run_store(const kernel& work, const addresses& memory) {
  const std::int64_t count = product(work.shape);
  parallel_ranges((count + stride_of_work - 1) / stride_of_work, stride_of_work,
                  [&](std::int64_t first, std::int64_t last) {
                    first *= stride_of_work;
                    last = std::min(last * stride_of_work, count);
                    interpreter blocks(work, memory, last - first);
                    while (first < last) {
                      first += blocks.seek(first, last);
                      blocks.store();
                    }
                  });
}

/// Calls `put(address, value)` for each element. That is on one core and in order, so that the last
/// of several values for an element stays.
template <class Put> void scatter_with(const kernel& work, const addresses& memory, Put put) {
  const std::int64_t last = product(work.shape);
  const std::int64_t size = size_of(work.value_type());
  interpreter blocks(work, memory, last);
  std::byte* const to = blocks.output();
  for (std::int64_t first = 0, count = 0; first < last; first += count) {
    count = blocks.seek(first, last);
    const std::byte* const values = blocks.run();
    const auto* const offsets =
        reinterpret_cast<const std::int64_t*>(blocks.values_of(work.offsets));
    for (std::int64_t i = 0; i < count; ++i) {
      if (offsets[i] != nowhere) put(to + offsets[i], values + (i * size));
    }
  }
}

void run_scatter(const kernel& work, const addresses& memory) {
  with_size(size_of(work.value_type()), [&](auto size) {
    scatter_with(work, memory,
                 [size](std::byte* to, const std::byte* value) { std::memcpy(to, value, size); });
  });
}

template <class T> void scatter_add(const kernel& work, const addresses& memory) {
  scatter_with(work, memory, [](std::byte* to, const std::byte* value) {
    *reinterpret_cast<T*>(to) += *reinterpret_cast<const T*>(value);
  });
}

void run_scatter_fold(const kernel& work, const addresses& memory) {
  // Histograms are worth a loop without a call.
  if (work.fold.code == op::add && work.value_type() == dtype::int64)
    return scatter_add<std::uint64_t>(work, memory);
  if (work.fold.code == op::add && work.value_type() == dtype::float64)
    return scatter_add<double>(work, memory);
  const loop combine = find_loop(work.fold.code, work.value_type());
  scatter_with(work, memory, [combine](std::byte* to, const std::byte* value) {
    combine(to, to, value, nullptr, 1);
  });
}

} // namespace

std::int64_t cost_of_element(const kernel& work) noexcept {
  constexpr std::array simple{
      op::abs,      op::add,         op::bitwise_and, op::bitwise_or, op::bitwise_xor, op::copy,
      op::equal,    op::less,        op::less_equal,  op::load,       op::maximum,     op::minimum,
      op::multiply, op::negative,    op::not_equal,   op::position,   op::subtract,    op::where,
      op::ceil,     op::floor,       op::trunc,       op::round,      op::isnan,       op::isinf,
      op::isfinite, op::exponent_of, op::mantissa_of};
  constexpr std::int64_t without_vectors = 8;
  constexpr std::int64_t long_row = 64;
  const bool is_serial = work.scatters() || (work.output == sink::fold &&
                                             is_ordered_fold(work.fold.code, work.value_type()));
  std::int64_t cost = is_serial || work.shape.back() < long_row ? 2 * without_vectors : 1;
  for (const instruction& each : work.code) {
    if (each.code == op::constant) continue;
    const bool is_strided =
        each.code == op::load &&
        work.strides_of(each.source)[work.shape.size() - 1] != size_of(each.type);
    const bool is_simple = std::ranges::count(simple, each.code) > 0 && !is_complex(each.from);
    cost += !is_simple ? 2 * without_vectors : is_strided ? without_vectors : 1;
  }
  return cost;
}

void run_kernel(const kernel& work, const addresses& memory) {
  switch (work.output) {
  case sink::store: return run_store(work, memory);
  case sink::scatter: return run_scatter(work, memory);
  case sink::scatter_fold: return run_scatter_fold(work, memory);
  case sink::fold: return run_fold(work, memory);
  }
}

} // namespace quiesce::arrays::cpu
