// The program's own access to data, between tasks.
#pragma once

#include <quiesce/access.hpp>

namespace quiesce {

namespace detail {

/// An access that has been granted to the program, until its last copy goes. Each copy tells the
/// engine where it lives, because only a view on the stacks of blocked threads proves a deadlock.
class QUIESCE_API grant {
public:
  grant() = default;
  explicit grant(handle<node> state) noexcept;
  grant(const grant& other) noexcept { join(other); }
  grant(grant&& other) noexcept {
    join(other);
    other.leave();
  }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the copy makes self-assignment safe.
  grant& operator=(grant other) noexcept {
    leave();
    join(other);
    return *this;
  }
  ~grant() { leave(); }

  buffer storage() const noexcept;

private:
  friend class holder_list;

  void join(const grant& other) noexcept;
  void leave() noexcept;

  handle<node> state_;
  handle<datum> target_;
  grant* next_ = nullptr;
  grant* previous_ = nullptr;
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
  template <class> friend class shared_view;
  friend struct detail::internals;
  host_view(View view, detail::grant granted) noexcept : View(view), grant_(std::move(granted)) {}

  detail::grant grant_;
};

/// A `host_view` that can be copied, and ends with its last copy. It proves a deadlock only while
/// every copy is on the stack of a blocked thread.
template <class View> class shared_view : public View {
public:
  shared_view() = default;
  shared_view(host_view<View>&& only) noexcept
      : View(std::exchange<View>(only, {})), grant_(std::move(only.grant_)) {}

private:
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
