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
  const op step = fold_operation(code, type);
  const row_block rows = rows_of(x);
  array result = snapshot(x, type);
  if (result.size() == 0) return result;
  launch task(x.place(), code == op::add ? "cumulative_sum" : "cumulative_prod", caller);
  task.use(*result.store, usage::update);
  if (is_gpu(x.place())) {
    gpu::submit_scan(task, x.place(), step, type, rows);
  } else {
    task.on_cpu(result.size(),
                [=](const addresses& memory) { cpu::scan(step, type, memory[0], rows); });
  }
  return result;
}

array sorting_order(const array& keys) {
  const row_block rows = rows_of(keys);
  const array sorted = snapshot(keys, dtype::uint64);
  array order = allocate(row_major(keys.shape, dtype::int64), keys.place());
  if (order.size() == 0) return order;
  const array spare = allocate(row_major({2, keys.size()}, dtype::uint64), keys.place());
  launch task(keys.place(), "sort", caller);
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

} // namespace quiesce::arrays
