#include "engine/debug/access_check.hpp"

#include "engine/graph/changed_read.hpp"
#include "engine/graph/datum_storage.hpp"

#include <algorithm>
#include <array>

namespace quiesce::detail {
namespace {

std::size_t hash_of(const buffer& storage, const object_type* type) {
  const std::hash<std::string_view> hash_text;
  if (type) {
    packer out;
    type->pack(out, storage.data);
    const std::vector<std::byte> bytes = out.take();
    return hash_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  std::size_t hash = 0;
  for (std::size_t column = 0; column < storage.columns; ++column) {
    const std::span<char> bytes = column_of(storage, column);
    hash = (hash * 31) + hash_text({bytes.data(), bytes.size()});
  }
  return hash;
}

} // namespace

host_access_check::host_access_check(const node& task, std::span<buffer> arguments) : task_(task) {
  auto argument = arguments.begin();
  for (std::span<const edge> rest = task.uses(); !rest.empty(); ++argument) {
    const auto next =
        std::find_if(rest.begin() + 1, rest.end(), [](const edge& use) { return !use.joined; });
    const std::span<const edge> uses(rest.begin(), next);
    rest = {next, rest.end()};
    for (const edge& use : uses) {
      if (use.how == mode::write) fill_stale(host_buffer(*use.target));
    }
    if (std::ranges::all_of(uses, [](const edge& use) { return use.how == mode::read; })) {
      watch(uses, *argument);
    }
  }
}

void host_access_check::watch(std::span<const edge> uses, buffer& argument) {
  const edge& use = uses.front();
  const buffer original = argument;
  const object_type* const type = use.target->type;
  const std::size_t bytes = original.rows * original.columns * original.element_size;
  if (bytes == 0 || (type && !type->pack)) return;
  std::shared_ptr<void> memory;
  if (!type) {
    const std::align_val_t alignment{std::max<std::size_t>(use.target->shape.alignment, 64)};
    memory = {::operator new(bytes, alignment),
              [alignment](void* block) { ::operator delete(block, alignment); }};
    argument.data = memory.get();
    argument.ld = original.rows;
    for (std::size_t column = 0; column < original.columns; ++column) {
      std::ranges::copy(column_of(original, column), column_of(argument, column).begin());
    }
  }
  reads_.push_back({uses, original, argument, hash_of(argument, type), std::move(memory)});
}

/// The use of the first cell in which the copy and the original differ.
const edge& host_access_check::changed_use(const read_copy& read) noexcept {
  const rectangle first = read.uses.front().target->area();
  const std::size_t element = read.copy.element_size;
  for (const edge& use : read.uses) {
    const rectangle area = use.target->area();
    for (std::size_t column = 0; column < area.columns; ++column) {
      const auto bytes_in = [&](const buffer& storage) {
        return column_of(storage, area.column - first.column + column)
            .subspan((area.row - first.row) * element, area.rows * element);
      };
      if (!std::ranges::equal(bytes_in(read.copy), bytes_in(read.original))) return use;
    }
  }
  return read.uses.front();
}

void host_access_check::verify() const {
  for (const read_copy& each : reads_) {
    const object_type* const type = each.copy.type;
    if (hash_of(each.copy, type) != each.hash) refuse_changed_read(task_, changed_use(each), !type);
    if (!type && hash_of(each.original, type) != each.hash)
      refuse_changed_read(task_, changed_use(each), false);
  }
}

} // namespace quiesce::detail
