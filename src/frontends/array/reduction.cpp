#include "frontends/array/reduction.hpp"

#include "frontends/array/elementwise.hpp"
#include "frontends/array/fusion.hpp"
#include "frontends/array/kernel_builder.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/format.h>

#include <cmath>

namespace quiesce::arrays {
namespace {

std::string_view fold_name(op code) noexcept {
  return code == op::add        ? "sum"
         : code == op::multiply ? "prod"
         : code == op::minimum  ? "min"
         : code == op::maximum  ? "max"
                                : info_of(code).name;
}

array fold_expression(op code, expression& values, std::uint64_t axes) {
  const dtype type = values.result.type;
  const device& place = *values.place;
  const op step = fold_operation(code, type);
  dims shape;
  bool folds_nothing = false;
  for (std::size_t d = 0; d < values.result.rank(); ++d) {
    if ((axes >> d & 1U) == 0) shape.push_back(values.result.shape[d]);
    folds_nothing = folds_nothing || ((axes >> d & 1U) != 0 && values.result.shape[d] == 0);
  }
  if (folds_nothing &&
      (code == op::minimum || code == op::maximum || code == op::fmin || code == op::fmax))
    throw value_error(fmt::format("{} of no elements has no value", fold_name(code)));
  if (values.result.size() == 0) return full(shape, identity_of(step, type), type, place);

  prepare(values);
  kernel_builder builder(values.result.shape, place, fold_name(code), values.where);
  const fold_plan plan = builder.plan_fold(builder.add(values), step, axes);
  array partial = allocate(row_major({plan.pieces(), plan.kept}, type), place);
  builder.fold(encode(identity_of(step, type), type), partial);
  builder.finish();
  if (plan.pieces() > 1) partial = reduce(code, partial, 1, type);
  return partial.with(row_major(std::move(shape), type));
}

} // namespace

op fold_operation(op code, dtype type) {
  if (!accepts(code, type))
    throw type_error(fmt::format("{} is not supported for {}", fold_name(code), name_of(type)));
  if (type != dtype::boolean) return code;
  return code == op::add ? op::maximum : code == op::multiply ? op::minimum : code;
}

number identity_of(op code, dtype type) noexcept {
  if (code == op::add || code == op::multiply) return number::of(code == op::add ? 0 : 1);
  if (code == op::fmin || code == op::fmax) return number::of_real(NAN);
  if (code == op::bitwise_or || code == op::bitwise_xor) return number::of(0);
  if (code == op::bitwise_and && kind_of(type) == kind::signed_integer) return number::of(-1);
  const bool highest = code != op::maximum;
  if (is_floating(type)) return number::of_real(highest ? HUGE_VAL : -HUGE_VAL);
  if (type == dtype::boolean) return number::of(highest ? 1 : 0);
  const std::uint64_t all = ~std::uint64_t{0} >> (64 - (8 * size_of(type)));
  if (kind_of(type) == kind::unsigned_integer)
    return {kind::unsigned_integer, false, highest ? all : 0};
  return number::of(static_cast<std::int64_t>(highest ? all / 2 : ~(all / 2)));
}

array reduce(op code, const array& x, std::uint64_t axes, dtype type) {
  check_conversion(x.type, type);
  if (type == dtype::float16)
    return convert(reduce(code, convert(x, type), axes, dtype::float32), type);
  return fold_expression(code, *copy_of(x, row_major(x.shape, type)), axes);
}

array sum_of_products(const array& a, const array& b, std::uint64_t axes) {
  check_same_device(a.place(), b.place());
  const dtype wanted = promote(a.type, b.type);
  const dtype type = arithmetic_type(wanted);
  expression products(op::multiply, row_major(broadcast_shapes(a.shape, b.shape), type), a.place());
  products.add(a, type);
  products.add(b, type);
  array sums = fold_expression(op::add, products, axes);
  return type == wanted ? std::move(sums) : convert(sums, wanted);
}

} // namespace quiesce::arrays
