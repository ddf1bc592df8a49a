// The program's own access to data, between tasks.
#pragma once

#include <quiesce/access.hpp>

namespace quiesce {

namespace detail {

/// An access that has been granted to the program. It tells the engine where it lives, because
/// only a view on the stack of a blocked thread proves a deadlock.
class QUIESCE_API grant {
public:
  explicit grant(handle<node> state) noexcept;
  grant(grant&& other) noexcept;
  grant& operator=(grant&& other) noexcept;
  ~grant();

  buffer storage() const noexcept;

private:
  handle<node> state_;
  handle<datum> target_;
};

/// How a host view shows an object.
template <class T> class object_pointer {
public:
  object_pointer() = default;
  explicit object_pointer(T& object) noexcept : object_(&object) {}

  T& operator*() const noexcept { return *object_; }
  T* operator->() const noexcept { return object_; }

private:
  T* object_ = nullptr;
};

} // namespace detail

/// A `std::span` or `matrix_view` of data in host memory, or a pointer to an object, from
/// `runtime::acquire`. Tasks that conflict with it wait until it is destroyed. It is move-only. To
/// have another thread end it, move it there: one that stays on the stack of a blocked thread
/// counts as held by that thread.
template <class View> class host_view : public View {
public:
  host_view(host_view&& other) noexcept
      : View(std::exchange<View>(other, {})), grant_(std::move(other.grant_)) {}
  host_view& operator=(host_view&& other) noexcept {
    if (this != &other) {
      grant_ = std::move(other.grant_);
      View::operator=(std::exchange<View>(other, {}));
    }
    return *this;
  }
  ~host_view() = default;

private:
  friend struct detail::internals;
  host_view(View view, detail::grant granted) noexcept : View(view), grant_(std::move(granted)) {}

  detail::grant grant_;
};

namespace detail {

template <class Context, class T, int Rank, mode Mode>
auto view_of(const access<T, Rank, Mode>& what, handle<node> state) {
  static_assert(Mode == mode::read || Mode == mode::write || Mode == mode::update,
                "a view is for read, write or update");
  using shown = argument_of<access<T, Rank, Mode>, Context>;
  using view = std::conditional_t<Rank == 0, object_pointer<std::remove_reference_t<shown>>, shown>;
  grant granted(std::move(state));
  const buffer storage = granted.storage();
  const view contents(what.view(static_cast<Context*>(nullptr), {&storage, 1}, 0));
  return internals::make<host_view<view>>(contents, std::move(granted));
}

} // namespace detail

} // namespace quiesce
