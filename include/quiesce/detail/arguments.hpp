// An access as the engine sees it, and the storage that a body gets for it.
#pragma once

#include <quiesce/detail/element_type.hpp>
#include <quiesce/detail/handle.hpp>
#include <quiesce/device.hpp>
#include <quiesce/views.hpp>

#include <cstdint>
#include <span>

namespace quiesce::detail {

/// Bit 0: the old contents are needed. Bit 1: the contents change. Bit 2: changes of this kind may
/// come in any order.
enum class mode : std::uint8_t {
  read = 1,
  write = 2,
  update = 3,
  commute = 7,
  reduce = 15,
  resize = 18
};

struct object_type;
struct reducer;

struct use {
  datum* target = nullptr;
  mode how = mode::read;
  /// For `reduce`.
  const reducer* folding = nullptr;
};

/// A datum's storage in the memory where a body runs. For `resize`, `data` is the datum.
struct buffer {
  void* data;
  std::size_t rows;
  std::size_t columns;
  std::size_t ld;
  std::uint32_t element_size;
  mode how;
  element_type element;
  /// Null unless it is an object.
  const object_type* type;
};

/// Stands for the context of a CPU body, which has none.
struct cpu_context {
  static constexpr device_kind kind = device_kind::cpu;
};

/// How the bodies that take `Context` see storage.
template <class Context> struct views_for {
  template <class T, int Rank>
  static decltype(auto) make(Context*, const buffer& storage) noexcept {
    constexpr bool on_host = Context::kind == device_kind::cpu;
    auto* const first = static_cast<T*>(storage.data);
    if constexpr (Rank == 0) {
      static_assert(on_host, "an object stays in host memory, so only a CPU body can take it");
      return *first;
    } else if constexpr (Rank == 2) {
      return matrix_view<T>(first, storage.rows, storage.columns, storage.ld);
    } else {
      return std::conditional_t<on_host, std::span<T>, device_span<T>>(first, storage.rows);
    }
  }
};

[[noreturn]] QUIESCE_API void refuse(const char* reason);

} // namespace quiesce::detail
