// Reduction variables, and the reducers through which a kernel adds to them.
#pragma once

#include <sycl/detail/kernel/accumulation.hpp>
#include <sycl/detail/memory/accessor.hpp>

#include <optional>

namespace sycl {

using std::dynamic_extent;
using std::span;

namespace detail {

struct no_identity {};

/// A partial result. Without an identity it starts out empty.
template <class T, class Op, class Identity>
using reduction_slot = std::conditional_t<std::is_same_v<Identity, no_identity>, std::optional<T>,
                                          typename accumulation<T, Op, float>::type>;

template <class T, class Op> void fold_into(T& slot, const std::type_identity_t<T>& x, Op&& op) {
  slot = static_cast<T>(op(slot, x));
}
template <class T, class Op> void fold_into(std::optional<T>& slot, const T& x, Op&& op) {
  slot.emplace(slot ? static_cast<T>(op(*slot, x)) : x);
}

} // namespace detail

template <class T, class Op, int Dimensions, class Identity> class reducer {
  using sums = detail::accumulation<T, Op, float>;
  using slot = detail::reduction_slot<T, Op, Identity>;
  template <template <class> class Family>
  static constexpr bool folds_by = Dimensions == 0 && detail::is_a<Op, Family>;

public:
  using value_type = T;
  using binary_operation = Op;
  static constexpr int dimensions = Dimensions;

  reducer(const reducer&) = delete;
  reducer& operator=(const reducer&) = delete;

  reducer& combine(const T& partial)
    requires(Dimensions == 0)
  {
    detail::fold_into<typename sums::type>(*slots_, sums::widen(partial), sums::operation(op_));
    return *this;
  }
  reducer<T, Op, 0, Identity> operator[](std::size_t index)
    requires(Dimensions > 0)
  {
    return detail::internals::make<reducer<T, Op, 0, Identity>>(slots_ + index, op_, identity_);
  }
  T identity() const
    requires(!std::is_same_v<Identity, detail::no_identity>)
  {
    return identity_;
  }

  // They are members, so that they also work on what `operator[]` gives.
  reducer& operator+=(const T& partial)
    requires folds_by<plus>
  {
    return combine(partial);
  }
  reducer& operator*=(const T& partial)
    requires folds_by<multiplies>
  {
    return combine(partial);
  }
  reducer& operator&=(const T& partial)
    requires folds_by<bit_and>
  {
    return combine(partial);
  }
  reducer& operator|=(const T& partial)
    requires folds_by<bit_or>
  {
    return combine(partial);
  }
  reducer& operator^=(const T& partial)
    requires folds_by<bit_xor>
  {
    return combine(partial);
  }
  reducer& operator++()
    requires(folds_by<plus> && std::is_integral_v<T> && !std::is_same_v<T, bool>)
  {
    return combine(1);
  }
  void operator++(int) { ++*this; }

private:
  friend struct detail::internals;
  reducer(slot* slots, const Op& op, const Identity& identity)
      : slots_(slots), op_(op), identity_(identity) {}

  slot* slots_;
  [[no_unique_address]] Op op_;
  [[no_unique_address]] Identity identity_;
};

namespace detail {

/// What `reduction` returns: one variable, or `Extent` of them if `Dimensions` is 1.
template <class T, class Op, class Identity, int Dimensions, std::size_t Extent>
struct reduction_variable {
  using sums = accumulation<T, Op, float>;
  using slot = reduction_slot<T, Op, Identity>;
  using view = reducer<T, Op, Dimensions, Identity>;
  static constexpr std::size_t extent = Extent;
  /// Whether it pays to keep a partial result for each lane of a vector.
  static constexpr bool in_lanes = Dimensions == 0 && std::is_arithmetic_v<slot>;
  static constexpr std::size_t bytes = Extent * sizeof(slot);
  /// Whether a GPU thread keeps its partial results to itself.
  static constexpr bool in_registers = bytes <= 256;
  /// The most items to fold into one partial result in a row, to keep rounding errors small.
  static constexpr std::size_t longest_chain = !may_round<T, Op> ? SIZE_MAX
                                               : sizeof(element_t<typename sums::type>) == 2 ? 16
                                                                                             : 512;

  T* target;
  /// It is a bound accessor's if the target is in a buffer.
  accessor_mark mark;
  Op op;
  Identity identity;
  bool initializes;

  slot empty() const {
    if constexpr (std::is_same_v<Identity, no_identity>) {
      return std::nullopt;
    } else {
      return sums::widen(identity);
    }
  }
  view reducer_for(slot* slots) const { return internals::make<view>(slots, op, identity); }
  template <class Into> void merge(Into& into, const slot& from) const {
    Op fold = op;
    if constexpr (std::is_same_v<Identity, no_identity>) {
      if (from) fold_into<T>(into, *from, fold);
    } else {
      fold_into<slot>(into, from, sums::operation(fold));
    }
  }
  /// Gives one of the variables its result.
  void finish(std::size_t index, const slot& total) const {
#ifdef __SPIRV__
    T* const target = mark.is(accessor_mark::bound) ? spirv::in_buffer(this->target) : this->target;
#endif
    if constexpr (!std::is_same_v<Identity, no_identity>) {
      if (initializes) target[index] = identity;
    }
    if constexpr (sums::widens) {
      slot sum = sums::widen(target[index]);
      merge(sum, total);
      target[index] = sums::narrow(sum);
    } else {
      merge(target[index], total);
    }
  }
};

template <int Dimensions, std::size_t Extent, class T, class Op, class Identity>
auto make_reduction(T* target, Op op, const Identity& identity, const property_list& list) {
  static_assert(Extent != dynamic_extent, "the span of a reduction needs a static extent");
  const bool initializes = list.has_property<property::reduction::initialize_to_identity>();
  if (initializes && std::is_same_v<Identity, no_identity>)
    fail(errc::invalid,
         "initialize_to_identity needs a reduction whose identity is known or given");
  if (!target && Extent > 0) fail(errc::invalid, "a reduction is into a null pointer");
  return reduction_variable<T, Op, Identity, Dimensions, Extent>{
      target, {}, op, identity, initializes};
}

template <class Op, class T> auto identity_if_known() {
  if constexpr (has_known_identity_v<Op, T>) {
    return known_identity_v<Op, T>;
  } else {
    return no_identity{};
  }
}

template <class T, int Dimensions, class Allocator>
T* reduction_target(buffer<T, Dimensions, Allocator>& variable, handler& group) {
  if (variable.size() != 1)
    group_of(group).refuse(errc::invalid,
                           "reduces into a buffer that has more or less than one element");
  return static_cast<T*>(group_of(group).require(internals::state(variable), use_kind::update));
}

template <class Reduction> Reduction in_a_buffer(Reduction made) noexcept {
  made.mark = accessor_mark::make(accessor_mark::bound);
  return made;
}

} // namespace detail

template <class T, class Op> auto reduction(T* variable, Op op, const property_list& list = {}) {
  return detail::make_reduction<0, 1>(variable, op, detail::identity_if_known<Op, T>(), list);
}
template <class T, std::invocable<T, T> Op>
auto reduction(T* variable, const std::type_identity_t<T>& identity, Op op,
               const property_list& list = {}) {
  return detail::make_reduction<0, 1>(variable, op, identity, list);
}
template <class T, std::size_t Extent, class Op>
auto reduction(span<T, Extent> variables, Op op, const property_list& list = {}) {
  return detail::make_reduction<1, Extent>(variables.data(), op, detail::identity_if_known<Op, T>(),
                                           list);
}
template <class T, std::size_t Extent, std::invocable<T, T> Op>
auto reduction(span<T, Extent> variables, const std::type_identity_t<T>& identity, Op op,
               const property_list& list = {}) {
  return detail::make_reduction<1, Extent>(variables.data(), op, identity, list);
}
template <class T, int Dimensions, class Allocator, class Op>
auto reduction(buffer<T, Dimensions, Allocator> variable, handler& group, Op op,
               const property_list& list = {}) {
  return detail::in_a_buffer(sycl::reduction(detail::reduction_target(variable, group), op, list));
}
template <class T, int Dimensions, class Allocator, std::invocable<T, T> Op>
auto reduction(buffer<T, Dimensions, Allocator> variable, handler& group,
               const std::type_identity_t<T>& identity, Op op, const property_list& list = {}) {
  return detail::in_a_buffer(
      sycl::reduction(detail::reduction_target(variable, group), identity, op, list));
}

} // namespace sycl
