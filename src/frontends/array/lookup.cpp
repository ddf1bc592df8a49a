#include "frontends/array/lookup.hpp"

#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/elementwise.hpp"
#include "frontends/array/fusion.hpp"
#include "frontends/array/kernel_builder.hpp"
#include "frontends/array/reduction.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/format.h>

namespace quiesce::arrays {

array gather(const array& x, const array& offsets) {
  check_same_device(x.place(), offsets.place());
  auto expr = std::make_unique<expression>(op::gather, packed_like(offsets, x.type), x.place());
  expr->add(offsets, dtype::int64);
  expr->add(x, x.type).is_table = true;
  return evaluate(std::move(expr));
}

void scatter(const array& x, const array& offsets, const array& values, std::optional<op> fold) {
  if (!x.writable) throw value_error("assignment destination is read-only");
  check_same_device(x.place(), offsets.place());
  check_same_device(x.place(), values.place());
  check_conversion(values.type, x.type);
  if (!broadcasts_to(values.shape, offsets.shape)) {
    throw value_error(fmt::format("could not broadcast input array from shape {} into shape {}",
                                  describe(values.shape), describe(offsets.shape)));
  }
  const bool is_atomic = size_of(x.type) == 4 || size_of(x.type) == 8;
  if (fold && (x.type == dtype::float16 || (is_gpu(x.place()) && !is_atomic))) {
    throw type_error(fmt::format("{} at indices is not supported for {} on {}", info_of(*fold).name,
                                 name_of(x.type), x.place().name));
  }
  if (fold) fold = fold_operation(*fold, x.type);
  if (offsets.size() == 0) return;
  expression both(op::add, row_major(offsets.shape, x.type), x.place());
  const term& places = both.add(offsets, dtype::int64);
  const term& contents = both.add(values, x.type);
  prepare(both);
  force_for_writing(*x.store);
  kernel_builder builder(offsets.shape, x.place(), "scatter", {});
  const std::uint8_t where = builder.add(places);
  const std::uint8_t what = builder.add(contents);
  if (builder.is_disturbed_by(x, false))
    return scatter(x, snapshot(offsets, dtype::int64), snapshot(values, x.type), fold);
  builder.scatter(what, where, x, fold);
  builder.finish();
}

array search_sorted(const array& sorted, const array& values, bool after_equal) {
  check_same_device(sorted.place(), values.place());
  const op code = after_equal ? op::search_right : op::search_left;
  if (!accepts(code, sorted.type))
    throw type_error(fmt::format("{} has no order to search by", name_of(sorted.type)));
  if (sorted.type == dtype::float16)
    return search_sorted(convert(sorted, dtype::float32), values, after_equal);
  auto expr = std::make_unique<expression>(code, packed_like(values, dtype::int64), values.place());
  expr->add(values, sorted.type);
  expr->add(encode(number::of(sorted.size()), dtype::int64), dtype::int64);
  expr->add(contiguous(sorted), sorted.type).is_table = true;
  return evaluate(std::move(expr));
}

array interpolate(const array& places, const array& knots, const array& heights) {
  const std::array inputs{contiguous(places), contiguous(knots), contiguous(heights)};
  array result = allocate(row_major(places.shape, dtype::float64), places.place());
  if (result.size() == 0) return result;
  launch task(places.place(), "interp");
  std::array<operand, 3> where{};
  for (std::size_t i = 0; i < inputs.size(); ++i)
    where[i] = {task.use(*inputs[i].store, usage::read, inputs[i].extent()), inputs[i].offset};
  const auto body = [where, output = task.use(*result.store, usage::write), count = result.size(),
                     size = knots.size()](const addresses& memory) {
    const auto input = [&](std::size_t i) {
      return reinterpret_cast<const double*>(memory[std::size_t(where[i].slot)] + where[i].offset);
    };
    cpu::interpolate({input(1), input(2), size}, input(0), count,
                     reinterpret_cast<double*>(memory[std::size_t(output)]));
  };
  const event done = task.on_cpu(result.size(), body);
  if (std::ranges::any_of(inputs, [](const array& each) { return each.store->is_shared(); }))
    await(done);
  return result;
}

} // namespace quiesce::arrays
