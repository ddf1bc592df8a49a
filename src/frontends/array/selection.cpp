#include "frontends/array/selection.hpp"

#include "frontends/array/cpu/moves.hpp"
#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/elementwise.hpp"
#include "frontends/array/fusion.hpp"
#include "frontends/array/storage/launch.hpp"
#include "frontends/array/transfer.hpp"
#include "frontends/array/types/errors.hpp"

namespace quiesce::arrays {
namespace {

/// A mask in row-major order, with its true elements counted. Making one waits for the mask.
class counted_mask {
public:
  explicit counted_mask(const array& mask) {
    force(*mask.store);
    bytes_ = mask.is_row_major() ? mask : snapshot(mask, mask.type);
    const std::int64_t length = mask.size();
    if (length == 0) return;
    const std::int64_t chunks = (length + cpu::mask_chunk - 1) / cpu::mask_chunk;
    ends_ = allocate(row_major({chunks}, dtype::int64), mask.place());
    launch task(mask.place(), "count a mask");
    task.use(*bytes_.store, usage::read, bytes_.extent());
    task.use(*ends_.store, usage::write);
    task.on_cpu(length / cpu::mask_bytes_for_an_element, [length, offset = bytes_.offset](
                                                             const addresses& memory) {
      cpu::count_true(memory[0] + offset, length, reinterpret_cast<std::int64_t*>(memory[1]));
    });
    const layout last{ends_.type, (chunks - 1) * size_of(ends_.type), {}, {}};
    count_ = static_cast<std::int64_t>(first_element(ends_.with(last)).bits);
  }

  std::int64_t count() const noexcept { return count_; }
  const array& bytes() const noexcept { return bytes_; }

  /// Both arrays are row-major and not deferred. `packed` has `count()` elements.
  void move(cpu::mask_move how, const array& whole, const array& packed) const {
    if (count_ == 0) return;
    const bool expands = how == cpu::mask_move::expand;
    launch task(bytes_.place(), expands ? "assign by a mask" : "pick by a mask");
    const std::array slots{
        task.use(*bytes_.store, usage::read, bytes_.extent()), task.use(*ends_.store, usage::read),
        task.use(*whole.store, expands ? usage::update : usage::read, whole.extent()),
        task.use(*packed.store, expands ? usage::read : usage::write, packed.extent())};
    const auto body = [how, slots, length = bytes_.size(), size = size_of(packed.type),
                       offsets = std::array{bytes_.offset, whole.offset, packed.offset}](
                          const addresses& memory) {
      cpu::move_by_mask(how, memory[slots[0]] + offsets[0], length,
                        reinterpret_cast<const std::int64_t*>(memory[slots[1]]),
                        memory[slots[2]] + offsets[1], memory[slots[3]] + offsets[2], size);
    };
    const event done = task.on_cpu((bytes_.size() / cpu::mask_bytes_for_an_element) + count_, body);
    if (bytes_.store->is_shared() || whole.store->is_shared() || packed.store->is_shared())
      await(done);
  }

private:
  array bytes_;
  array ends_;
  std::int64_t count_ = 0;
};

} // namespace

std::vector<array> compress(const array& mask, std::span<const array* const> sources) {
  const counted_mask counted(mask);
  std::vector<array> results;
  results.reserve(sources.size());
  for (const array* const each : sources) {
    const array whole = each && counted.count() > 0 ? contiguous(*each) : counted.bytes();
    results.push_back(
        allocate(row_major({counted.count()}, each ? each->type : dtype::int64), mask.place()));
    counted.move(each ? cpu::mask_move::compress : cpu::mask_move::list, whole, results.back());
  }
  return results;
}

void expand(const array& x, const array& mask, const array& values) {
  if (!x.writable) throw value_error("assignment destination is read-only");
  check_conversion(values.type, x.type);
  const counted_mask counted(may_overlap(*x.store, *mask.store) ? snapshot(mask, mask.type) : mask);
  if (values.size() != counted.count()) {
    throw value_error(
        fmt::format("cannot assign {} values to the {} elements where the mask is true",
                    values.size(), counted.count()));
  }
  const bool copies = values.type != x.type || may_overlap(*x.store, *values.store);
  const array packed = copies ? snapshot(values, x.type) : contiguous(values);
  force_for_writing(*x.store);
  counted.move(cpu::mask_move::expand, x, packed);
}

array take_rows(const array& x, const array& offsets) {
  dims shape = offsets.shape;
  std::copy(x.shape.begin() + 1, x.shape.end(), std::back_inserter(shape));
  force(*x.store);
  const array starts = contiguous(offsets);
  array result = allocate(row_major(std::move(shape), x.type), x.place());
  if (result.size() == 0) return result;
  result.store->has_foreign_bytes = x.store->has_foreign_bytes && x.type == dtype::boolean;
  launch task(x.place(), "take rows");
  const std::array slots{task.use(*x.store, usage::read, x.extent()),
                         task.use(*starts.store, usage::read, starts.extent()),
                         task.use(*result.store, usage::write)};
  const auto body = [slots, count = starts.size(), first = std::pair(x.offset, starts.offset),
                     bytes =
                         std::int64_t(result.bytes()) / starts.size()](const addresses& memory) {
    const auto* const from = reinterpret_cast<const std::int64_t*>(memory[slots[1]] + first.second);
    cpu::parallel_ranges(count, 1 + (bytes / 8), [&](std::int64_t i, std::int64_t last) {
      for (; i < last; ++i) {
        std::memcpy(memory[slots[2]] + (i * bytes), memory[slots[0]] + first.first + from[i],
                    static_cast<std::size_t>(bytes));
      }
    });
  };
  const event done = task.on_cpu(result.size(), body);
  if (x.store->is_shared()) await(done);
  return result;
}

std::optional<array> take_if_idle(const array& x, const array& indices) {
  const std::int64_t count = indices.shape[0];
  if (count > worth_a_core || x.type == dtype::boolean || x.shape[0] == 0) return {};
  x.store->check_process();
  indices.store->check_process();
  const std::byte* const from = x.store->idle_address(false);
  const std::byte* const places = from ? indices.store->idle_address(false) : nullptr;
  if (!places) return {};
  array result = allocate(row_major({count}, x.type), x.place());
  std::byte* const to = result.store->output_address();
  if (!to) return {};
  const auto take = [&]<class Index>(Index) {
    bool is_in_range = true;
    cpu::with_size(size_of(x.type), [=, &is_in_range, &indices, first = from + x.offset,
                                     length = x.shape[0], step = x.strides[0]](auto size) {
      const std::byte* next = places + indices.offset;
      for (std::int64_t i = 0, gap = indices.strides[0]; i < count; ++i, next += gap) {
        const std::int64_t index = *reinterpret_cast<const Index*>(next);
        if (index < -length || index >= length) {
          is_in_range = false;
          return;
        }
        std::memcpy(to + (i * size), first + ((index < 0 ? index + length : index) * step), size);
      }
    });
    result.store->written = true;
    return is_in_range ? std::optional(std::move(result)) : std::nullopt;
  };
  switch (indices.type) {
  case dtype::int32: return take(std::int32_t());
  case dtype::uint32: return take(std::uint32_t());
  case dtype::int64: return take(std::int64_t());
  default: return {};
  }
}

bool put_if_idle(const array& x, const array& indices, const array& values) {
  const std::int64_t count = indices.size();
  if (count > worth_a_core || indices.type != dtype::int64 || values.shape != indices.shape ||
      values.type != x.type || x.type == dtype::boolean || !x.writable) {
    return false;
  }
  if (may_overlap(*x.store, *indices.store) || may_overlap(*x.store, *values.store)) return false;
  for (const array* const each : {&x, &indices, &values}) each->store->check_process();
  if (!x.store->readers().empty()) return false;
  const std::byte* const places = indices.store->idle_address(false);
  const std::byte* const from = places ? values.store->idle_address(false) : nullptr;
  std::byte* const to = from ? x.store->idle_address(true) : nullptr;
  if (!to) return false;
  const auto index_at = [first = places + indices.offset, gap = indices.strides[0],
                         length = x.shape[0]](std::int64_t i) {
    const std::int64_t index = *reinterpret_cast<const std::int64_t*>(first + (i * gap));
    return index < 0 ? index + length : index;
  };
  for (std::int64_t i = 0, length = x.shape[0]; i < count; ++i) {
    if (index_at(i) < 0 || index_at(i) >= length) return false;
  }
  cpu::with_size(size_of(x.type), [=, target = to + x.offset, source = from + values.offset,
                                   step = x.strides[0], gap = values.strides[0]](auto size) {
    for (std::int64_t i = 0; i < count; ++i)
      std::memcpy(target + (index_at(i) * step), source + (i * gap), size);
  });
  x.store->written = true;
  return true;
}

std::optional<array> take_if_idle(const array& x, std::size_t axis, const std::int64_t* offsets) {
  if (x.size() == 0 || x.size() > brief_elements) return {};
  if (x.type == dtype::boolean && x.store->has_foreign_bytes) return {};
  x.store->check_process();
  const std::byte* const from = x.store->idle_address(false);
  if (!from) return {};
  array result = allocate(row_major(x.shape, x.type), x.place());
  std::byte* to = result.store->idle_address(true);
  if (!to) return {};
  cpu::with_size(size_of(x.type), [&](auto size) {
    const auto copy = [&](const auto& self, std::size_t d, const std::byte* first) -> void {
      const bool is_innermost = d + 1 == x.rank();
      for (std::int64_t i = 0, count = x.shape[d], step = x.strides[d]; i < count; ++i) {
        const std::byte* const next = first + (d == axis ? offsets[i] : i * step);
        if (is_innermost) {
          std::memcpy(to, next, size);
          to += size;
        } else {
          self(self, d + 1, next);
        }
      }
    };
    copy(copy, 0, from + x.offset);
  });
  result.store->written = true;
  return result;
}

} // namespace quiesce::arrays
