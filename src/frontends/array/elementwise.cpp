#include "frontends/array/elementwise.hpp"

#include "frontends/array/direct.hpp"
#include "frontends/array/fusion.hpp"
#include "frontends/array/transfer.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace quiesce::arrays {
namespace {

using expression_ptr = std::unique_ptr<expression>;

dtype common_type(std::span<const input> inputs) {
  std::optional<dtype> found;
  for (const input& each : inputs) {
    if (each.is_typed()) found = promote(found.value_or(each.type), each.type);
  }
  for (const input& each : inputs) {
    if (!each.is_typed()) found = found ? promote(*found, each.scalar) : default_type(each.scalar);
  }
  return *found;
}

/// The type in which a function of floating numbers takes integers. Each array chooses for itself,
/// so int16 and uint16 give float32.
dtype floating_type_for(std::span<const input> inputs, dtype common) {
  if (!std::ranges::all_of(inputs, &input::is_typed)) return floating_type(common);
  return promote(floating_type(inputs.front().type), floating_type(inputs.back().type));
}

/// An expression without terms, with the shape and the device of `inputs`. Its dimensions lie in
/// memory like those of the first input that has them all.
expression_ptr frame_for(op code, std::span<const input> inputs, dtype type) {
  const device* place = nullptr;
  const array* model = nullptr;
  dims shape;
  for (const input& each : inputs) {
    if (!each.is_typed()) continue;
    if (place && place != each.place) check_same_device(*place, *each.place);
    place = each.place;
    if (!each.whole) continue;
    if (shape != each.whole->shape) shape = broadcast_shapes(shape, each.whole->shape);
    if (!model || model->shape != shape) model = each.whole;
  }
  if (!place) throw type_error(fmt::format("{} needs at least one array", info_of(code).name));
  const bool has_model = model && model->shape == shape;
  return std::make_unique<expression>(
      code, has_model ? packed_like(*model, type) : row_major(std::move(shape), type), *place);
}

void add_input(expression& expr, const input& value, dtype as) {
  if (value.whole) {
    expr.add(*value.whole, as);
  } else if (value.is_typed()) {
    expr.add(value.constant, value.type).as = as;
  } else {
    expr.add(encode(value.scalar, as), as);
  }
}

expression_ptr computed(op code, std::span<const input> inputs, dtype as) {
  expression_ptr expr = frame_for(code, inputs, result_of(code, as));
  for (const input& each : inputs) add_input(*expr, each, as);
  return expr;
}
expression_ptr computed(op code, std::initializer_list<input> inputs, dtype as) {
  return computed(code, std::span(inputs), as);
}

/// `value` for every element of `like`. It reads them all the same, to inherit their errors.
expression_ptr uniform(const input& like, std::int64_t value, dtype type) {
  expression_ptr expr = frame_for(op::where, {&like, 1}, type);
  add_input(*expr, like, dtype::boolean);
  for (int side = 0; side < 2; ++side) add_input(*expr, number::of(value), type);
  return expr;
}

expression_ptr expression_for(op code, std::span<const input> inputs);
expression_ptr expression_for(op code, std::initializer_list<input> inputs) {
  return expression_for(code, std::span(inputs));
}

/// Integers compare by value, even where no type holds both.
expression_ptr comparison(op code, const input& a, const input& b, dtype common) {
  for (const input* const each : {&a, &b}) {
    const input& other = each == &a ? b : a;
    if (!other.is_typed() || is_floating(other.type)) continue;
    if (!each->is_typed() && each->scalar.is_integer() && !fits(each->scalar, common)) {
      const number beyond = number::of_real(std::copysign(HUGE_VAL, each->scalar.real));
      return each == &a ? computed(code, {beyond, b}, dtype::float32)
                        : computed(code, {a, beyond}, dtype::float32);
    }
    if (each->is_typed() && kind_of(each->type) == kind::signed_integer && is_floating(common)) {
      const bool if_negative = code == op::not_equal || (code != op::equal && each == &a);
      return expression_for(op::where,
                            {apply(op::less, {*each, number::of(0)}),
                             number{kind::boolean, false, if_negative, 1.0 * if_negative},
                             evaluate(computed(code, {a, b}, dtype::uint64))});
    }
  }
  return computed(code, {a, b}, common);
}

/// Whether it is a power of integers whose exponents only a kernel can check.
bool may_be_negative_power(const input& exponent, dtype common) noexcept {
  return is_integer(common) && exponent.is_typed() &&
         kind_of(exponent.type) == kind::signed_integer;
}

expression_ptr power(const input& base, const input& exponent, dtype common) {
  if (may_be_negative_power(exponent, common) && (!base.whole || base.whole->size() > 0)) {
    const array checked = evaluate(computed(op::exponent, {exponent}, exponent.type));
    return computed(op::pow, {base, checked}, common);
  }
  if (!exponent.is_typed() && exponent.scalar.imag == 0) {
    const double value = exponent.scalar.real;
    if (value == 2) return computed(op::multiply, {base, base}, common);
    if ((value == 3 || value == 4) && kind_of(common) == kind::real)
      return computed(value == 3 ? op::cube : op::fourth_power, {base}, common);
    if (value < 0 && !is_floating(common)) refuse_negative_power();
    if (value == 0.5) return computed(op::sqrt, {base}, common);
    if (value == -1) return computed(op::divide, {number::of(1), base}, common);
  }
  return computed(op::pow, {base, exponent}, common);
}

expression_ptr selection(std::span<const input> inputs) {
  if (!inputs[0].is_typed()) throw type_error("the condition of where must be an array");
  const dtype common = common_type(inputs.subspan(1));
  expression_ptr expr = frame_for(op::where, inputs, common);
  add_input(*expr, inputs[0], dtype::boolean);
  for (const input& each : inputs.subspan(1)) add_input(*expr, each, common);
  return expr;
}

[[noreturn]] void refuse_type(op code, dtype type) {
  throw type_error(fmt::format("{} is not supported for {}", info_of(code).name, name_of(type)));
}

expression_ptr scaled(const input& x, const input& exponent) {
  const dtype type = floating_type(common_type({&x, 1}));
  if (is_complex(type)) refuse_type(op::ldexp, type);
  if (is_floating(common_type({&exponent, 1})))
    throw type_error("the exponent of ldexp must be an integer");
  return computed(op::ldexp, {x, exponent}, type);
}

/// What NumPy makes of arithmetic on bools.
expression_ptr on_booleans(op code, std::span<const input> inputs) {
  switch (code) {
  case op::add: return computed(op::bitwise_or, inputs, dtype::boolean);
  case op::multiply: return computed(op::bitwise_and, inputs, dtype::boolean);
  case op::bitwise_invert: return expression_for(op::logical_not, inputs);
  case op::gcd:
  case op::negative:
  case op::positive:
  case op::sign:
  case op::subtract: refuse_type(code, dtype::boolean);
  case op::bitwise_left_shift:
  case op::bitwise_right_shift:
  case op::floor_divide:
  case op::fmod:
  case op::pow:
  case op::remainder: return computed(code, inputs, dtype::int8);
  default: return nullptr;
  }
}

expression_ptr expression_for(op code, std::span<const input> inputs) {
  if (code == op::where) return selection(inputs);
  const input& a = inputs.front();
  const input& b = inputs.back();
  if (code == op::ldexp) return scaled(a, b);
  const dtype common = common_type(inputs);
  if (expression_ptr special = common == dtype::boolean ? on_booleans(code, inputs) : nullptr)
    return special;
  const bool direct = accepts(code, common);
  if (!direct && is_complex(common)) refuse_type(code, common);
  switch (code) {
  case op::logical_and: return computed(op::bitwise_and, inputs, dtype::boolean);
  case op::logical_or: return computed(op::bitwise_or, inputs, dtype::boolean);
  case op::logical_xor: return computed(op::bitwise_xor, inputs, dtype::boolean);
  case op::logical_not: return computed(op::equal, {a, number{}}, common);
  case op::greater: return comparison(op::less, b, a, common);
  case op::greater_equal: return comparison(op::less_equal, b, a, common);
  case op::equal:
  case op::not_equal:
  case op::less:
  case op::less_equal: return comparison(code, a, b, common);
  case op::pow: return power(a, b, common);
  case op::positive: return computed(op::copy, inputs, common);
  case op::square:
    return computed(op::multiply, {a, a}, common == dtype::boolean ? dtype::int8 : common);
  case op::reciprocal:
    return computed(op::divide, {number::of(1), a}, direct ? common : dtype::float64);
  case op::divide: return computed(code, inputs, direct ? common : dtype::float64);
  default: break;
  }
  if (direct) return computed(code, inputs, common);
  switch (code) {
  case op::ceil:
  case op::conj:
  case op::floor:
  case op::round:
  case op::trunc: return computed(op::copy, inputs, common);
  case op::isfinite: return uniform(a, 1, dtype::boolean);
  case op::isinf:
  case op::isnan: return uniform(a, 0, dtype::boolean);
  default: break;
  }
  if (!accepts(code, floating_type(common))) refuse_type(code, common);
  return computed(code, inputs, floating_type_for(inputs, common));
}

} // namespace

op find_operation(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, op> all;
    for (const operation_info& each : all_operations)
      all.emplace(each.name, static_cast<op>(&each - all_operations.data()));
    return all;
  }();
  const auto found = by_name.find(name);
  if (found == by_name.end()) throw value_error(fmt::format("there is no operation {}", name));
  return found->second;
}

array apply(op code, std::span<const input> inputs) {
  return evaluate(expression_for(code, inputs));
}

void apply_in_place(op code, const array& target, const input& other) {
  const expression_ptr expr = expression_for(code, {target, other});
  const layout& result = expr->result;
  if (result.shape != target.shape) {
    throw value_error(fmt::format("a result of shape {} cannot be written to an array of shape {}",
                                  describe(result.shape), describe(target.shape)));
  }
  if (kind_of(result.type) > kind_of(target.type)) {
    throw type_error(fmt::format("the result of {} is {}, which cannot be written to {} in place",
                                 info_of(code).name, name_of(result.type), name_of(target.type)));
  }
  // A negative exponent has to raise before it can spoil the target.
  if (code == op::pow && may_be_negative_power(other, result.type) && target.size() > 0)
    static_cast<void>(first_element(expr->terms().back().view));
  write_into(target, *expr);
}

array complex_part(const array& x, op part) {
  if (is_complex(x.type)) {
    array view = x;
    view.type = real_type(x.type);
    if (part == op::imag) view.offset += size_of(view.type);
    return view;
  }
  if (part == op::real) return x;
  array zeros = evaluate(uniform(x, 0, x.type));
  zeros.writable = false;
  return zeros;
}

void assign(const array& target, const input& value) {
  expression expr(op::copy, packed_like(target, target.type), target.place());
  if (value.is_typed()) {
    check_same_device(target.place(), *value.place);
    check_conversion(value.type, target.type);
  }
  if (!value.whole) {
    add_input(expr, value, target.type);
    return write_into(target, expr);
  }
  const array& source = *value.whole;
  // Python ends `x[i] += y` with an assignment of `x[i]` to itself.
  if (source.store.get() == target.store.get() && static_cast<const layout&>(source) == target &&
      target.writable) {
    return;
  }
  if (!broadcasts_to(source.shape, target.shape)) {
    const auto extra =
        source.shape.end() - std::min(std::ssize(source.shape), std::ssize(target.shape));
    dims rest;
    std::copy(extra, source.shape.end(), std::back_inserter(rest));
    if (product(rest) == source.size() && broadcasts_to(rest, target.shape))
      return assign(target, source.with(*reshaped(source, rest)));
    throw value_error(fmt::format("could not broadcast input array from shape {} into shape {}",
                                  describe(source.shape), describe(target.shape)));
  }
  add_input(expr, value, target.type);
  write_into(target, expr);
}

void assign_where(const array& target, const array& mask, const array& value) {
  write_into(target, *expression_for(op::where, {mask, value, target}));
}

void check_conversion(dtype from, dtype to) {
  if (!is_complex(from) || is_complex(to) || to == dtype::boolean) return;
  throw type_error(fmt::format("converting {} to {} would drop the imaginary part; use real()",
                               name_of(from), name_of(to)));
}

array convert(const array& x, dtype type) {
  check_conversion(x.type, type);
  return evaluate(copy_of(x, packed_like(x, type)));
}

array full(dims shape, const number& value, dtype type, const device& place) {
  layout packed = row_major(std::move(shape), type);
  const element bytes = encode(value, type);
  if (std::optional<array> small = filled_at_once(packed, bytes, place)) return std::move(*small);
  auto expr = std::make_unique<expression>(op::copy, std::move(packed), place);
  expr->add(bytes, type);
  return evaluate(std::move(expr));
}

array positions(const dims& shape, const dims& steps, const device& place) {
  auto expr = std::make_unique<expression>(op::position, row_major(shape, dtype::int64), place);
  expr->add({{dtype::int64, 0, shape, steps}, {}}, dtype::int64);
  // Its size is checked only if it is ever stored.
  expr->where = caller;
  array result{expr->result, storage::make(place, expr->result.bytes())};
  result.store->defer(std::move(expr));
  return result;
}

} // namespace quiesce::arrays
