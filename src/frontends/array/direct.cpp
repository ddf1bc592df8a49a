#include "frontends/array/direct.hpp"

#include "frontends/array/cpu/loops.hpp"
#include "frontends/array/cpu/moves.hpp"
#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/transfer.hpp"

#include <bit>
#include <utility>

namespace quiesce::arrays {
namespace {

/// One loop that does an operation, with its inputs as `type`.
struct plain_step {
  cpu::loop apply = nullptr;
  dtype type{};
  dtype result{};
  const direct_input* first = nullptr;
  const direct_input* second = nullptr;
};

plain_step step_of(op code, dtype type, const direct_input& a, const direct_input& b) noexcept {
  return {cpu::find_loop(code, type), type, result_of(code, type), &a, &b};
}

bool is_plain_for_bools(op code) noexcept {
  return code == op::bitwise_and || code == op::bitwise_or || code == op::bitwise_xor ||
         code == op::equal || code == op::not_equal;
}

/// Its loop is null if the operation takes more, or has rules of its own for these types.
[[gnu::always_inline]] inline plain_step plan(op code, const direct_input& a,
                                              const direct_input& b) noexcept {
  dtype type = a.is_typed() ? a.type() : b.is_typed() ? b.type() : default_type(a.weak);
  if (!a.is_typed() || !b.is_typed()) {
    const number& weak = b.is_typed() ? a.weak : b.weak;
    if (type != dtype::float64 || weak.kind == kind::complex) type = promote(type, weak);
  } else if (b.type() != type) {
    type = promote(type, b.type());
    // Integers that no type holds both of compare by value.
    if (is_floating(type) && is_integer(a.type()) && is_integer(b.type())) return {};
  }
  if (type == dtype::boolean && !is_plain_for_bools(code)) return {};
  switch (code) {
  case op::greater: return step_of(op::less, type, b, a);
  case op::greater_equal: return step_of(op::less_equal, type, b, a);
  case op::square: return step_of(op::multiply, type, a, a);
  case op::divide: return step_of(code, is_floating(type) ? type : dtype::float64, a, b);
  case op::exp:
  case op::log:
  case op::sqrt: return step_of(code, floating_type(type), a, a);
  case op::ldexp: return {};
  case op::pow:
    if (!b.is_typed() && b.weak.imag == 0) {
      if (b.weak.real == 2) return step_of(op::multiply, type, a, a);
      if (b.weak.real == 0.5) return step_of(op::sqrt, type, a, a);
      if (b.weak.real == 3) return step_of(op::cube, type, a, a);
      if (b.weak.real == 4) return step_of(op::fourth_power, type, a, a);
      if (b.weak.real == -1) return {};
    }
    return is_floating(type) ? step_of(code, type, a, b) : plain_step{};
  default: return step_of(code, type, a, b);
  }
}

void copy_element(void* to, const void* from, dtype type) noexcept {
  cpu::with_size(size_of(type), [=](auto size) { std::memcpy(to, from, size); });
}

[[gnu::noinline]] const element* converted(const direct_input& x, dtype type, element& room) {
  if (!x.typed) {
    if (is_integer(type) && (x.weak.kind >= kind::real || !fits(x.weak, type))) return nullptr;
    static_assert(std::endian::native == std::endian::little);
    room = is_integer(type) ? element{{x.weak.bits}} : encode(x.weak, type);
    return &room;
  }
  const cpu::loop convert = cpu::find_conversion(x.typed->type, type);
  if (!convert) return nullptr;
  convert(&room, &x.typed->bytes, nullptr, nullptr, 1);
  return &room;
}

/// The address of a scalar's value as `type`, which may be that of `room`. Null if it is not plain.
const element* value_as(const direct_input& x, dtype type, element& room) {
  if (x.typed && x.typed->type == type) return &x.typed->bytes;
  if (x.typed || type != dtype::float64 || x.weak.kind == kind::complex)
    return converted(x, type, room);
  room.words[0] = std::bit_cast<std::uint64_t>(x.weak.real);
  return &room;
}

/// Evenly spaced elements.
struct line {
  std::byte* first = nullptr;
  std::int64_t step = 0;
};

/// Its `first` is null unless `x` is such a line, and is idle.
line line_of(const array& x, bool for_writing) {
  storage& store = *x.store;
  store.check_process();
  if (for_writing && (!x.writable || !store.readers().empty())) return {};
  if (x.rank() != 1 && !x.is_row_major()) return {};
  if (x.type == dtype::boolean && store.has_foreign_bytes) return {};
  std::byte* const memory = store.idle_address(for_writing);
  if (!memory) return {};
  return {memory + x.offset, x.rank() == 1 ? x.strides[0] : size_of(x.type)};
}

bool is_short(const array& x) noexcept {
  const std::int64_t count = x.size();
  return x.rank() > 0 && count > 0 && count <= brief_elements;
}

/// For the inputs that have to be packed. Like `global_state`, they are guarded by the caller's
/// lock.
alignas(64) std::array<std::array<element, brief_elements>, 2> line_buffers;

std::byte* line_buffer(std::size_t number) noexcept {
  return reinterpret_cast<std::byte*>(line_buffers[number].data());
}

void copy_line(line to, line from, std::int64_t count, std::int64_t size) noexcept {
  if (to.step == size && from.step == size) {
    std::memmove(to.first, from.first, static_cast<std::size_t>(count * size));
    return;
  }
  cpu::with_size(size, [=](auto fixed) {
    cpu::copy_spaced(to.first, to.step, from.first, from.step, count, fixed);
  });
}

/// The elements of `x`, one after another and as `type`, for an operation of the shape of `model`.
/// They are in `buffer` if they have to be, or with `copies`. Null if it is not plain.
const std::byte* packed(const direct_input& x, dtype type, const array& model, std::byte* buffer,
                        bool copies = false) {
  const std::int64_t size = size_of(type);
  if (!x.whole) {
    element room;
    const element* const value = value_as(x, type, room);
    if (value) cpu::fill(buffer, value, model.size(), size);
    return value ? buffer : nullptr;
  }
  if (x.whole->type != type || x.whole->shape != model.shape) return nullptr;
  const line from = line_of(*x.whole, false);
  if (!from.first || (from.step == size && !copies)) return from.first;
  copy_line({buffer, size}, from, model.size(), size);
  return buffer;
}

bool may_overlap(const array& target, const direct_input& other) noexcept {
  return other.whole && may_overlap(*target.store, *other.whole->store);
}

/// Null unless `x` is row-major, idle and not empty. A true bool may be any byte but 0.
const std::byte* idle_elements(const array& x) {
  x.store->check_process();
  const std::byte* const memory = x.store->idle_address(false);
  return memory && x.size() > 0 && x.is_row_major() ? memory + x.offset : nullptr;
}

/// A single worker could not share a search out, so a longer one then pays too.
constexpr std::int64_t most_bytes_for_one_worker = 1 << 23;
std::int64_t most_bytes_searched() {
  return globals().rt.threads() > 1 ? 1 << 19 : most_bytes_for_one_worker;
}

} // namespace

bool apply_to_scalars(op code, const direct_input& a, const direct_input& b,
                      typed_element& result) {
  const plain_step step = plan(code, a, b);
  std::array<element, 2> room;
  const element* const first = step.apply ? value_as(*step.first, step.type, room[0]) : nullptr;
  const element* const second = first ? value_as(*step.second, step.type, room[1]) : nullptr;
  if (!second) return false;
  result.type = step.result;
  step.apply(&result.bytes, first, second, nullptr, 1);
  return true;
}

std::optional<array> apply_to_lines(op code, const direct_input& a, const direct_input& b) {
  const array& model = a.whole ? *a.whole : *b.whole;
  if (!is_short(model) || running_user_task) return {};
  const plain_step step = plan(code, a, b);
  if (!step.apply) return {};
  const std::byte* const first = packed(*step.first, step.type, model, line_buffer(0));
  const std::byte* const second = !first || step.second == step.first
                                      ? first
                                      : packed(*step.second, step.type, model, line_buffer(1));
  if (!second) return {};
  array result = allocate(row_major(model.shape, step.result), model.place());
  std::byte* const to = result.store->idle_address(true);
  if (!to) return {};
  step.apply(to, first, second, nullptr, model.size());
  result.store->written = true;
  return result;
}

bool apply_to_line_in_place(op code, const array& target, const direct_input& other) {
  if (!is_short(target)) return false;
  const direct_input self{.whole = &target, .weak = {}};
  const plain_step step = plan(code, self, other);
  if (!step.apply || step.type != target.type || step.result != target.type) return false;
  const line to = line_of(target, true);
  if (!to.first) return false;
  const std::byte* const given =
      packed(other, step.type, target, line_buffer(1), may_overlap(target, other));
  if (!given) return false;
  const std::int64_t size = size_of(target.type);
  const line work = to.step == size ? to : line{line_buffer(0), size};
  if (work.first != to.first) copy_line(work, to, target.size(), size);
  step.apply(work.first, work.first, step.second == &self ? work.first : given, nullptr,
             target.size());
  if (work.first != to.first) copy_line(to, work, target.size(), size);
  return true;
}

bool assign_to_line(const array& target, const direct_input& value) {
  // Python ends `x[i] += y` with an assignment of `x[i]` to itself.
  if (value.whole && value.whole->store.get() == target.store.get() && target.writable &&
      static_cast<const layout&>(*value.whole) == target) {
    return true;
  }
  const bool is_checked =
      value.typed && value.type() != target.type && kind_of(target.type) == kind::signed_integer;
  const line to = is_short(target) && !is_checked ? line_of(target, true) : line{};
  if (!to.first) return false;
  const std::int64_t size = size_of(target.type);
  const std::byte* const from = packed(value, target.type, target, line_buffer(0),
                                       to.step != size && may_overlap(target, value));
  if (!from) return false;
  copy_line(to, {const_cast<std::byte*>(from), size}, target.size(), size);
  target.store->written = true;
  return true;
}

bool multiply_lines(const array& a, const array& b, typed_element& result) {
  result.type = a.type;
  if (a.rank() != 1 || a.type < dtype::float32 || a.shape[0] > brief_elements) return false;
  const std::byte* const first = packed({.whole = &a, .weak = {}}, a.type, a, line_buffer(0));
  const std::byte* const second =
      first ? packed({.whole = &b, .weak = {}}, a.type, a, line_buffer(1)) : nullptr;
  if (!second) return false;
  cpu::find_loop(op::multiply, a.type)(line_buffer(0), first, second, nullptr, a.shape[0]);
  return cpu::sum_as_a_fold_would(a.type, line_buffer(0), a.shape[0], result.bytes);
}

std::optional<array> convert_line(const array& x, dtype type) {
  const cpu::loop convert = cpu::find_conversion(x.type, type);
  if (!is_short(x) || running_user_task || (type != x.type && !convert)) return {};
  const std::byte* const from = packed({.whole = &x, .weak = {}}, x.type, x, line_buffer(0));
  if (!from) return {};
  array result = allocate(row_major(x.shape, type), x.place());
  std::byte* const to = result.store->idle_address(true);
  if (!to) return {};
  if (type == x.type) {
    std::memcpy(to, from, x.bytes());
  } else {
    convert(to, from, nullptr, nullptr, x.size());
  }
  result.store->written = true;
  return result;
}

std::optional<array> join_lines(std::span<const array* const> pieces) {
  const array& model = *pieces.front();
  dims shape = model.shape;
  shape[0] = 0;
  for (const array* const each : pieces) {
    const bool fits =
        each->type == model.type &&
        std::equal(shape.begin() + 1, shape.end(), each->shape.begin() + 1, each->shape.end());
    if (!fits || !is_short(*each) || !line_of(*each, false).first) return {};
    shape[0] += each->shape[0];
  }
  if (product(shape) > brief_elements || running_user_task) return {};
  array result = allocate(row_major(std::move(shape), model.type), model.place());
  line to{result.store->idle_address(true), size_of(model.type)};
  if (!to.first) return {};
  for (const array* const each : pieces) {
    copy_line(to, line_of(*each, false), each->size(), to.step);
    to.first += each->bytes();
  }
  result.store->written = true;
  return result;
}

std::optional<bool> find_truth(const array& mask, bool truth) {
  const std::byte* const first = mask.type == dtype::boolean ? idle_elements(mask) : nullptr;
  if (!first) return {};
  if (cpu::has_truth(first, std::min(mask.size(), most_bytes_searched()), truth)) return true;
  return mask.size() <= most_bytes_searched() ? std::optional(false) : std::nullopt;
}

std::optional<std::int64_t> count_truths(const array& mask) {
  const std::byte* const first = mask.type == dtype::boolean ? idle_elements(mask) : nullptr;
  if (!first || mask.size() > most_bytes_searched()) return {};
  std::array<std::int64_t, most_bytes_for_one_worker / cpu::mask_chunk> ends;
  const brief_work here;
  cpu::count_true(first, mask.size(), ends.data());
  return ends[static_cast<std::size_t>((mask.size() - 1) / cpu::mask_chunk)];
}

std::optional<std::int64_t> find_extreme(op code, const array& x) {
  const bool is_plain = x.type != dtype::boolean && x.type != dtype::float16 && !is_complex(x.type);
  const std::byte* const first = is_plain ? idle_elements(x) : nullptr;
  if (!first || std::cmp_greater(x.bytes(), most_bytes_searched())) return {};
  std::int64_t place = 0;
  const brief_work here;
  cpu::find_extremes(code, x.type, first, {1, x.size()}, &place);
  return place;
}

std::optional<array> filled_at_once(const layout& packed, const element& value,
                                    const device& place) {
  if (packed.size() > brief_elements || is_gpu(place) || running_user_task ||
      !globals().has_idle_addresses) {
    return {};
  }
  array result = allocate(packed, place);
  cpu::fill(result.store->idle_address(true), &value, result.size(), size_of(result.type));
  result.store->written = true;
  return result;
}

bool load_if_idle(const array& x, std::int64_t offset, typed_element& value) {
  x.store->check_process();
  const std::byte* const first = x.store->idle_address(false);
  if (!first) return false;
  value.type = x.type;
  copy_element(&value.bytes, first + offset, x.type);
  if (x.type == dtype::boolean) value.bytes = encode(decode(&value.bytes, x.type), x.type);
  return true;
}

bool store_if_idle(const array& x, std::int64_t offset, const direct_input& value) {
  storage& store = *x.store;
  store.check_process();
  if (!x.writable || !store.readers().empty()) return false;
  // NumPy checks that a scalar fits a signed integer.
  if (value.typed && value.type() != x.type && kind_of(x.type) == kind::signed_integer)
    return store_if_idle(x, offset, {.weak = decode(&value.typed->bytes, value.type())});
  element room;
  const element* const bytes = value_as(value, x.type, room);
  std::byte* const first = bytes ? store.idle_address(true) : nullptr;
  if (!first) return false;
  copy_element(first + offset, bytes, x.type);
  store.written = true;
  return true;
}

array holding(const typed_element& value) {
  return filled_by(row_major({}, value.type),
                   [&value](std::byte* to) { copy_element(to, &value.bytes, value.type); });
}

} // namespace quiesce::arrays
