#include "frontends/array/rows.hpp"

#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/cuda/gpu.hpp"
#include "frontends/array/elementwise.hpp"
#include "frontends/array/fusion.hpp"
#include "frontends/array/reduction.hpp"
#include "frontends/array/types/errors.hpp"

namespace quiesce::arrays {
namespace {

row_block rows_of(const array& x) {
  if (x.rank() == 0) throw value_error("an array without dimensions has no rows");
  return {x.size() / std::max<std::int64_t>(x.shape.back(), 1), x.shape.back()};
}

} // namespace

array accumulate(op code, const array& x, dtype type) {
  check_conversion(x.type, type);
  if (type == dtype::float16)
    return convert(accumulate(code, convert(x, type), dtype::float32), type);
  const op step = fold_operation(code, type);
  const row_block rows = rows_of(x);
  array result = snapshot(x, type);
  if (result.size() == 0) return result;
  launch task(x.place(), code == op::add        ? "cumulative_sum"
                         : code == op::multiply ? "cumulative_prod"
                                                : "accumulate");
  task.use(*result.store, usage::update);
  if (is_gpu(x.place())) {
    gpu::submit_scan(task, x.place(), step, type, rows);
  } else {
    task.on_cpu(result.size(),
                [=](const addresses& memory) { cpu::scan(step, type, memory[0], rows); });
  }
  return result;
}

array place_of_extreme(op code, const array& x) {
  const row_block rows = rows_of(x);
  const dtype type = arithmetic_type(x.type);
  fold_operation(code, type); // It refuses complex numbers.
  const std::string_view name = code == op::maximum ? "argmax" : "argmin";
  if (rows.length == 0) throw value_error(std::string(name) + " of no elements has no value");
  const array elements = type == x.type ? contiguous(x) : snapshot(x, type);
  dims shape = x.shape;
  shape.pop_back();
  array places = allocate(row_major(std::move(shape), dtype::int64), x.place());
  if (places.size() == 0) return places;
  launch task(x.place(), name);
  task.use(*elements.store, usage::read, elements.extent());
  task.use(*places.store, usage::write);
  const std::int64_t elements_for_a_step = rows.length < 256 ? 1 : 32;
  const event found = task.on_cpu(x.size() / elements_for_a_step,
                                  [=, offset = elements.offset](const addresses& memory) {
                                    cpu::find_extremes(code, type, memory[0] + offset, rows,
                                                       reinterpret_cast<std::int64_t*>(memory[1]));
                                  });
  if (elements.store->is_shared()) await(found);
  return places;
}

array sorting_order(const array& keys) {
  const row_block rows = rows_of(keys);
  const array sorted = snapshot(keys, dtype::uint64);
  array order = allocate(row_major(keys.shape, dtype::int64), keys.place());
  if (order.size() == 0) return order;
  const array spare = allocate(row_major({2, keys.size()}, dtype::uint64), keys.place());
  launch task(keys.place(), "sort");
  task.use(*sorted.store, usage::update);
  task.use(*order.store, usage::write);
  task.use(*spare.store, usage::write);
  if (is_gpu(keys.place())) {
    gpu::submit_sort(task, keys.place(), rows);
  } else {
    constexpr std::int64_t steps_per_key = 16;
    task.on_cpu(order.size() * steps_per_key, [rows](const addresses& memory) {
      cpu::sort(memory[0], memory[1], memory[2], rows);
    });
  }
  return order;
}

std::optional<array> sort_short_rows(const array& x, bool gives_order) {
  // A few longer rows pay too, since the other ways take longer to start.
  constexpr std::int64_t always_short = 24;
  constexpr std::int64_t most_comparisons = 2 * cpu::longest_ranked_row * cpu::longest_ranked_row;
  if (is_gpu(x.place()) || is_complex(x.type) || x.type == dtype::float16 || x.size() == 0)
    return {};
  const row_block rows = rows_of(x);
  if (rows.length > cpu::longest_ranked_row ||
      (rows.length > always_short && x.size() > most_comparisons / rows.length)) {
    return {};
  }
  const array elements = contiguous(x);
  array result = allocate(row_major(x.shape, gives_order ? dtype::int64 : x.type), x.place());
  launch task(x.place(), "sort");
  task.use(*elements.store, usage::read, elements.extent());
  task.use(*result.store, usage::write);
  const event done =
      task.on_cpu(x.size(), [=, type = x.type, offset = elements.offset](const addresses& memory) {
        cpu::sort_by_ranks(type, memory[0] + offset, rows, gives_order, memory[1]);
      });
  if (elements.store->is_shared()) await(done);
  return result;
}

} // namespace quiesce::arrays
