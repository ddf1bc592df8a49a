// Specialization constants. Kernels are compiled ahead of time, so they read them as values.
#pragma once

#include <sycl/detail/common/exception.hpp>

#ifdef QUIESCE_DETAIL_SYCL_SPIRV
#include <typeinfo>
#endif

namespace sycl {

template <class T> class specialization_id {
public:
  using value_type = T;

  template <class... Arguments>
    requires std::is_constructible_v<T, Arguments...>
  explicit constexpr specialization_id(Arguments&&... arguments)
      : state_(std::forward<Arguments>(arguments)...) {}
  specialization_id(const specialization_id&) = delete;
  specialization_id& operator=(const specialization_id&) = delete;

private:
  friend struct detail::internals;

  T state_;
};

namespace detail {

template <auto& Name>
using constant_type = typename std::remove_cvref_t<decltype(Name)>::value_type;

#ifdef QUIESCE_DETAIL_SYCL_GPU
/// A GPU does not know the host's addresses, so there a constant goes by that of this variable.
template <auto& Name> __attribute__((device)) char quiesce_sycl_anchor;

namespace gpu {
/// support.hpp defines it; see `resolve`.
[[gnu::visibility("hidden")]] int
locate(void** address, const void* variable) asm("this object has constants for GPUs, so link it "
                                                 "with quiesce-c++ --gpu " QUIESCE_DETAIL_SYCL_GPU);
} // namespace gpu
#endif

template <auto& Name> struct constant_tag {};

/// In SPIR-V a constant goes by this hash of its tag's mangled name.
constexpr std::uint64_t key_of(const char* name) noexcept {
  std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (; *name != 0; ++name) hash = (hash ^ static_cast<unsigned char>(*name)) * 0x100'0000'01b3;
  return hash;
}

/// For a GPU, a table is a list of these, newest first, each followed by its value. The last is
/// empty.
struct alignas(16) flat_constant {
  std::uintptr_t key;
  std::size_t bytes;

  /// Counted in heads.
  std::size_t length() const noexcept { return 1 + ((bytes + sizeof(*this) - 1) / sizeof(*this)); }
};

/// The values that one command group has set.
class constant_table {
public:
  struct entry {
    const void* name;
    std::size_t bytes;
    std::shared_ptr<const void> value;
    /// The host's handle for the constant's anchor, and `cudaGetSymbolAddress`.
    const void* anchor = nullptr;
    int (*locate)(void** address, const void* variable) = nullptr;
    /// 0 unless it was set in a file that has SPIR-V.
    std::uint64_t spirv_key = 0;
  };

  template <auto& Name> void set(const constant_type<Name>& value) {
    entries_.push_back({&Name, sizeof(value), std::make_shared<constant_type<Name>>(value)});
#ifdef QUIESCE_DETAIL_SYCL_GPU
    entries_.back().anchor = &quiesce_sycl_anchor<Name>;
    entries_.back().locate = gpu::locate;
#endif
#if defined(QUIESCE_DETAIL_SYCL_SPIRV) && !defined(__SYCL_DEVICE_ONLY__)
    entries_.back().spirv_key = key_of(typeid(constant_tag<Name>).name());
#endif
  }
  template <auto& Name> static constant_type<Name> get(const constant_table* table) noexcept {
#ifdef __SYCL_DEVICE_ONLY__
#ifdef __SPIRV__ // That name starts with _ZTS.
    constexpr std::uint64_t key = key_of(__builtin_sycl_unique_stable_name(constant_tag<Name>) + 4);
#else
    const auto key = reinterpret_cast<std::uintptr_t>(&quiesce_sycl_anchor<Name>);
#endif
    constant_type<Name> value = internals::state(Name);
    const auto* each = reinterpret_cast<const flat_constant*>(table);
    while (each && each->bytes > 0 && each->key != key) each += each->length();
    if (each && each->bytes > 0)
      __builtin_memcpy(static_cast<void*>(&value), each + 1, sizeof(value));
    return value;
#else
    const void* value = &internals::state(Name);
    if (table) {
      for (const entry& each : table->entries_) {
        if (each.name == &Name) value = each.value.get();
      }
    }
    return *static_cast<const constant_type<Name>*>(value);
#endif
  }
  const std::vector<entry>& entries() const noexcept { return entries_; }

private:
  std::vector<entry> entries_;
};

} // namespace detail

class kernel_handler {
public:
  template <auto& Name> detail::constant_type<Name> get_specialization_constant() const noexcept {
    return detail::constant_table::get<Name>(table_);
  }

private:
  friend struct detail::internals;
  explicit kernel_handler(const detail::constant_table* table) noexcept : table_(table) {}

  const detail::constant_table* table_;
};

} // namespace sycl
