// The properties that a buffer can be given.
#pragma once

#include <sycl/detail/runtime/context.hpp>

namespace sycl::property::buffer {

struct use_host_ptr
    : detail::property_base<detail::property_kind::use_host_ptr, detail::property_owner::buffer> {};

class use_mutex : public detail::property_base<detail::property_kind::use_mutex,
                                               detail::property_owner::buffer> {
public:
  use_mutex(std::mutex& guard) noexcept : mutex_(&guard) {}
  std::mutex* get_mutex_ptr() const noexcept { return mutex_; }

private:
  friend struct detail::internals;
  friend class sycl::property_list;
  explicit use_mutex(const detail::property_values& from) noexcept : mutex_(from.mutex) {}
  void save(detail::property_values& to) const noexcept { to.mutex = mutex_; }

  std::mutex* mutex_;
};

class context_bound : public detail::property_base<detail::property_kind::context_bound,
                                                   detail::property_owner::buffer> {
public:
  context_bound(context to) noexcept : context_(std::move(to)) {}
  context get_context() const { return context_; }

private:
  friend struct detail::internals;
  friend class sycl::property_list;
  explicit context_bound(const detail::property_values& from)
      : context_(detail::internals::make<context>(from.bound_to)) {}
  void save(detail::property_values& to) const { to.bound_to = detail::internals::state(context_); }

  context context_;
};

} // namespace sycl::property::buffer
