// What C holds of our objects. A handle is no address, but a slot's number and the stamp that the
// slot had when it was filled. So any value can be checked, and none is taken for a later object.
#pragma once

#include "frontends/c/status.hpp"

#include <array>
#include <atomic>
#include <memory>

namespace quiesce::c {

enum class handle_kind : std::uint8_t {
  runtime = 1,
  data,
  hold,
  event,
  group,
  promise,
  graph,
  grid,
  matrix
};

/// Each opaque type has one of these, with its `object` and its `kind`.
template <class Opaque> struct handle_traits;
template <class Object, handle_kind Kind> struct handle_to {
  using object = Object;
  static constexpr handle_kind kind = Kind;
};
template <class Opaque>
using object_behind = typename handle_traits<std::remove_const_t<Opaque>>::object;

/// Any thread may call these. The table is never freed.
namespace handle_table {

struct slot {
  /// The handle's own value, or 0.
  std::atomic<std::uintptr_t> handle;
  void* object;
  std::atomic<bool> is_closing;
  std::uint32_t generation;
  std::uint32_t next_free;
};

/// From the lowest bits up, a handle has its slot's number, its kind and its generation.
inline constexpr int number_bits = 28;
inline constexpr int kind_bits = 4;
inline constexpr int page_bits = 12;
extern std::array<std::atomic<slot*>, std::size_t{1} << (number_bits - page_bits)> pages;

[[noreturn]] void refuse(std::uintptr_t handle, handle_kind wanted);

inline slot& find(const void* opaque, handle_kind kind) {
  const auto handle = reinterpret_cast<std::uintptr_t>(opaque);
  const std::uintptr_t number = handle % (1U << number_bits);
  slot* const page = pages[number >> page_bits].load(std::memory_order_acquire);
  slot* const found = page ? page + (number % (1U << page_bits)) : nullptr;
  if ((handle >> number_bits) % (1U << kind_bits) != static_cast<unsigned>(kind) || !found ||
      found->handle.load(std::memory_order_acquire) != handle) {
    refuse(handle, kind);
  }
  return *found;
}

void* insert(void* object, handle_kind kind);
void erase(slot& used) noexcept;

} // namespace handle_table

template <class Opaque> object_behind<Opaque>& object_of(Opaque* handle) {
  constexpr handle_kind kind = handle_traits<std::remove_const_t<Opaque>>::kind;
  return *static_cast<object_behind<Opaque>*>(handle_table::find(handle, kind).object);
}

/// Gives the program a handle to what `make` returns, as a `unique_ptr`.
template <class Opaque, class Make> void hand_out(Opaque** result, const Make& make) {
  required(result, "the place for the new handle");
  std::unique_ptr<object_behind<Opaque>> object = make();
  *result = static_cast<Opaque*>(handle_table::insert(object.get(), handle_traits<Opaque>::kind));
  static_cast<void>(object.release()); // NOLINT(bugprone-unused-return-value): the table has it.
}

/// The same as a whole call.
template <class Opaque, class Make> qs_status created(Opaque** result, const Make& make) {
  return guarded([&] { hand_out(result, make); });
}

/// The handle works until the destructor has returned, for the tasks that it waits for.
template <class Opaque> void destroy(Opaque* handle) {
  handle_table::slot& used = handle_table::find(handle, handle_traits<Opaque>::kind);
  if (used.is_closing.exchange(true)) throw usage_error("this handle is being destroyed already");
  delete static_cast<object_behind<Opaque>*>(used.object);
  handle_table::erase(used);
}

/// For a loan, which stays open after a deadlock and is over after any other error.
template <class Opaque> void release_and_destroy(Opaque* handle, location where) {
  auto& object = object_of(handle);
  try {
    object.release(where);
  } catch (const deadlock_error&) {
    throw;
  } catch (const std::exception&) {
    destroy(handle);
    throw;
  }
  destroy(handle);
}

} // namespace quiesce::c
