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

/// The values that one command group has set.
class constant_table {
public:
  template <auto& Name> void set(const constant_type<Name>& value) {
    entries_.push_back({&Name, std::make_shared<constant_type<Name>>(value)});
  }
  template <auto& Name> static constant_type<Name> get(const constant_table* table) noexcept {
    const void* value = &internals::state(Name);
    if (table) {
      for (const entry& each : table->entries_) {
        if (each.name == &Name) value = each.value.get();
      }
    }
    return *static_cast<const constant_type<Name>*>(value);
  }

private:
  struct entry {
    const void* name;
    std::shared_ptr<const void> value;
  };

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
