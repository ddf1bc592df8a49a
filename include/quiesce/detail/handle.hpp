// Counted references to the engine's objects, whose definitions stay out of the public headers.
#pragma once

#include <quiesce/detail/export.hpp>

#include <utility>

namespace quiesce::detail {

class context;
class datum;
class task_scope;
struct node;

QUIESCE_API void retain(context* object) noexcept;
QUIESCE_API void release(context* object) noexcept;
QUIESCE_API void retain(datum* object) noexcept;
QUIESCE_API void release(datum* object) noexcept;
QUIESCE_API void retain(task_scope* object) noexcept;
QUIESCE_API void release(task_scope* object) noexcept;
QUIESCE_API void retain(node* object) noexcept;
QUIESCE_API void release(node* object) noexcept;

template <class T> class handle {
public:
  handle() = default;
  handle(const handle& other) noexcept : object_(other.object_) {
    if (object_) retain(object_);
  }
  handle(handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  handle& operator=(handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~handle() {
    if (object_) release(object_);
  }

  /// Takes over a reference that the caller already holds.
  static handle adopt(T* object) noexcept {
    handle result;
    result.object_ = object;
    return result;
  }
  /// Adds a reference.
  static handle share(T* object) noexcept {
    if (object) retain(object);
    return adopt(object);
  }

  T* get() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }

private:
  T* object_ = nullptr;
};

/// Lets the engine and the public classes reach one another's private parts.
struct internals {
  template <class T> static auto& state(T& object) noexcept { return object.state_; }
  template <class Event> static auto runs_at(const Event& task) noexcept { return task.runs_at_; }
  template <class T, class... Arguments> static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
  /// Adds a body for a kind of device that has no method on the builder.
  template <class Context, class Builder, class Function>
  static auto with_body(Builder& builder, Function&& body) {
    return builder.template with_body<Context>(std::forward<Function>(body));
  }
};

} // namespace quiesce::detail
