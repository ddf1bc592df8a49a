// Specialization constants. Kernels are compiled ahead of time, so they read them as values.
#pragma once

#include <sycl/detail/runtime/exception.hpp>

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

/// A GPU does not know the host's addresses, so there a constant goes by a hash of its name.
template <auto& Name> constexpr std::uint64_t key_of() noexcept {
  std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (const char* each = __PRETTY_FUNCTION__; *each != 0; ++each)
    hash = (hash ^ static_cast<unsigned char>(*each)) * 0x100'0000'01b3;
  return hash;
}

/// For a GPU, a table is a list of these, newest first, each followed by its value. The last is
/// empty.
struct alignas(16) flat_constant {
  std::uint64_t key;
  std::size_t bytes;

  /// Counted in heads.
  std::size_t length() const noexcept { return 1 + ((bytes + sizeof(*this) - 1) / sizeof(*this)); }
};

/// The values that one command group has set.
class constant_table {
public:
  struct entry {
    const void* name;
    flat_constant head;
    std::shared_ptr<const void> value;
  };

  template <auto& Name> void set(const constant_type<Name>& value) {
    constexpr std::uint64_t key = key_of<Name>();
    entries_.push_back({&Name, {key, sizeof(value)}, std::make_shared<constant_type<Name>>(value)});
  }
  template <auto& Name> static constant_type<Name> get(const constant_table* table) noexcept {
#ifdef __SYCL_DEVICE_ONLY__
    constexpr std::uint64_t key = key_of<Name>();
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
