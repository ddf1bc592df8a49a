// A task as the builder hands it to the engine, with its types erased.
#pragma once

#include <quiesce/access.hpp>
#include <quiesce/cluster.hpp>
#include <quiesce/device.hpp>
#include <quiesce/event.hpp>

#include <array>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace quiesce::detail {

/// Room for the kinds in `device_kind`, and for the tests' simulated one.
inline constexpr std::size_t kind_count = 4;
inline constexpr int any_device = -1;
inline constexpr std::uint8_t every_kind = (1U << kind_count) - 1;

constexpr std::uint8_t kind_bit(device_kind kind) noexcept {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned>(kind));
}
inline constexpr std::uint8_t cpu_only = kind_bit(device_kind::cpu);

/// One static table for each type of closure. Its address also keys the learnt costs.
struct body_table {
  using runner = void (*)(void* closure, void* context, std::span<const buffer> buffers);

  /// By kind; null where the task has no body.
  std::array<runner, kind_count> run{};
  std::uint8_t kinds = 0;
  void (*move)(void* from, void* to) = nullptr;
  /// Null if there is nothing to do.
  void (*destroy)(void* closure) noexcept = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 1;
  /// Whether the calling thread may run the device's body although it is the program's; or null.
  bool (*suits_thread)() noexcept = nullptr;
  /// The program's stream that the device's body runs on; null if it runs on one of ours.
  void* (*stream_of)(void* closure) noexcept = nullptr;
  /// The task stands for several of a replay's.
  bool is_segment = false;
  /// It belongs to the engine, which has seen to it that the code stays loaded.
  bool stays_loaded = false;
  /// A body may change the closure.
  bool is_mutable = false;
};

struct task_settings {
  context* owner = nullptr;
  std::string name;
  // Most tasks come after one event at most, and those need no allocation.
  event first_after;
  std::vector<event> more_after;
  handle<task_scope> group;
  double flops = 0;
  int priority = 0;
  int device = any_device;
  std::optional<int> rank;
  std::uint8_t kinds = every_kind;
  /// For a task of the engine's own: how many places in the order it keeps free behind it.
  std::optional<std::uint32_t> internal;
  bool always = false;
  bool brief = false;
  bool brief_launch = false;
  bool repeatable = false;
  bool unnested = false;
  bool keeps_order = false;
  bool submitted = false;
};

/// Moves from `closure`. If it throws, the graph is as it was.
QUIESCE_API event submit(const task_settings& settings, std::span<const use> uses,
                         const body_table& table, void* closure, location where);

[[noreturn]] QUIESCE_API void fail_launch(const char* reason);

/// A closure is a list of bodies, one for each kind of device.
struct no_bodies {
  static constexpr std::uint8_t kinds = 0;
  template <class Whole, class... Accesses> static constexpr void list(body_table&) noexcept {}
};

template <class Context, class Function, class Rest> struct bodies {
  static constexpr std::uint8_t kinds = Rest::kinds | kind_bit(Context::kind);

  [[no_unique_address]] Rest rest;
  Function function;

  template <class Whole, class... Accesses> static constexpr void list(body_table& table) noexcept {
    Rest::template list<Whole, Accesses...>(table);
    table.run[static_cast<std::size_t>(Context::kind)] = &run<Whole, Accesses...>;
    table.is_mutable = table.is_mutable || !is_const<Accesses...>();
    if constexpr (requires { Context::suits_thread(); }) table.suits_thread = Context::suits_thread;
    if constexpr (requires { typename Function::on_programs_stream; }) {
      table.stream_of = [](void* closure) noexcept -> void* {
        return find(*static_cast<Whole*>(closure)).stream;
      };
    }
#ifdef __CUDACC__
    // The body would take an error that the thread has yet to look at for its own, and clear it.
    if constexpr (Context::kind == device_kind::cuda)
      table.suits_thread = []() noexcept { return cudaPeekAtLastError() == cudaSuccess; };
#endif
  }

private:
  template <class... Accesses> static constexpr bool is_const() noexcept {
    if constexpr (std::is_same_v<Context, cpu_context>) {
      return std::is_invocable_v<const Function&, argument_of<Accesses, Context>...>;
    } else {
      return std::is_invocable_v<const Function&, Context&, argument_of<Accesses, Context>...>;
    }
  }

  template <class List> static Function& find(List& list) noexcept {
    if constexpr (std::is_same_v<List, bodies>) {
      return list.function;
    } else {
      return find(list.rest);
    }
  }

  template <class Whole, class... Accesses>
  static void run(void* closure, void* context, std::span<const buffer> buffers) {
    call<Accesses...>(find(*static_cast<Whole*>(closure)), static_cast<Context*>(context), buffers,
                      std::index_sequence_for<Accesses...>{});
  }

  template <class... Accesses, std::size_t... Index>
  static void call(Function& function, [[maybe_unused]] Context* context,
                   [[maybe_unused]] std::span<const buffer> buffers,
                   std::index_sequence<Index...>) {
    if constexpr (std::is_same_v<Context, cpu_context>) {
      function(Accesses::view(context, buffers, Index)...);
    } else {
#ifdef __CUDACC__
      // A launch that the runtime API refuses says so only here, in the program's own copy of it.
      if constexpr (Context::kind == device_kind::cuda) static_cast<void>(cudaGetLastError());
#endif
      function(*context, Accesses::view(context, buffers, Index)...);
#ifdef __CUDACC__
      if constexpr (Context::kind == device_kind::cuda) {
        if (const cudaError_t left = cudaGetLastError(); left != cudaSuccess) {
          fail_launch(cudaGetErrorString(left));
        }
      }
#endif
    }
  }
};

template <class Closure, class... Accesses> constexpr body_table make_body_table() noexcept {
  body_table table;
  Closure::template list<Closure, Accesses...>(table);
  table.kinds = Closure::kinds;
  table.move = [](void* from, void* to) {
    ::new (to) Closure(std::move(*static_cast<Closure*>(from)));
  };
  if constexpr (!std::is_trivially_destructible_v<Closure>) {
    table.destroy = [](void* closure) noexcept { static_cast<Closure*>(closure)->~Closure(); };
  }
  table.size = sizeof(Closure);
  table.alignment = alignof(Closure);
  return table;
}

template <class Closure, class... Accesses>
inline constexpr body_table body_table_of = make_body_table<Closure, Accesses...>();

} // namespace quiesce::detail
