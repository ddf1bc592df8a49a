#include "runtime/access_check.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

namespace quiesce::detail {
namespace {

std::span<char> column_of(const buffer& storage, std::size_t column,
                          std::size_t element_size) noexcept {
  return {static_cast<char*>(storage.data) + (column * storage.ld * element_size),
          storage.rows * element_size};
}

std::size_t hash_of(const buffer& storage, std::size_t element_size) noexcept {
  std::size_t hash = 0;
  for (std::size_t column = 0; column < storage.columns; ++column) {
    const std::span<char> bytes = column_of(storage, column, element_size);
    hash = (hash * 31) + std::hash<std::string_view>{}({bytes.data(), bytes.size()});
  }
  return hash;
}

} // namespace

void fill_stale(const buffer& storage, std::size_t element_size) noexcept {
  constexpr auto pattern = std::bit_cast<std::array<char, 4>>(std::uint32_t{0xfffa5a5a});
  for (std::size_t column = 0; column < storage.columns && storage.rows > 0; ++column) {
    for (std::size_t i = 0; char& byte : column_of(storage, column, element_size)) {
      byte = pattern[i++ % pattern.size()];
    }
  }
  asm volatile("" : : "r"(storage.data) : "memory"); // The stores stay, even just before a free.
}

void refuse_changed_read(const node& task, const edge& use, bool through_argument) {
  throw usage_error(fmt::format(
      through_argument
          ? fmt::runtime(
                "QUIESCE_CHECK: {} changed {}, which it declared as read; declare it as update")
          : fmt::runtime(
                "QUIESCE_CHECK: while {} ran, {}, which it declared as read, was changed through "
                "another pointer: by this task, by one beside it or by the program"),
      describe(task), describe(*use.target)));
}

host_access_check::host_access_check(const node& task, buffer* buffers) : task_(task) {
  for (const edge& use : task.uses()) {
    const shape& extent = use.target->shape;
    if (use.repeated || use.target->bytes() == 0) continue;
    const buffer original = buffers[use.index];
    if (use.how == mode::write) fill_stale(original, extent.element_size);
    if (use.how != mode::read) continue;

    const std::align_val_t alignment{std::max<std::size_t>(extent.alignment, 64)};
    std::shared_ptr<void> memory(::operator new(use.target->bytes(), alignment),
                                 [alignment](void* block) { ::operator delete(block, alignment); });
    const buffer copy{memory.get(), original.rows, original.columns, original.rows};
    for (std::size_t column = 0; column < copy.columns; ++column) {
      std::ranges::copy(column_of(original, column, extent.element_size),
                        column_of(copy, column, extent.element_size).begin());
    }
    for (const edge& mention : task.uses()) {
      if (mention.target == use.target) buffers[mention.index] = copy;
    }
    reads_.push_back({&use, original, copy, hash_of(copy, extent.element_size), std::move(memory)});
  }
}

void host_access_check::verify() const {
  for (const read_copy& each : reads_) {
    const std::size_t element_size = each.use->target->shape.element_size;
    if (hash_of(each.copy, element_size) != each.hash) refuse_changed_read(task_, *each.use, true);
    if (hash_of(each.original, element_size) != each.hash)
      refuse_changed_read(task_, *each.use, false);
  }
}

} // namespace quiesce::detail
