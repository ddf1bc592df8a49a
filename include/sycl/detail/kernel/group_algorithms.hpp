// The functions that all items of a work-group or sub-group call together.
#pragma once

#include <sycl/detail/kernel/accumulation.hpp>
#include <sycl/detail/kernel/group.hpp>

namespace sycl {

namespace detail {

template <class T>
concept group_type = is_group_v<T>;
template <class T>
concept sub_group_type = std::is_same_v<T, sub_group>;
template <class Pointer> using pointee = std::remove_cvref_t<decltype(*std::declval<Pointer>())>;

template <class Pointer> std::size_t distance(Pointer first, Pointer last) noexcept {
  if constexpr (std::is_pointer_v<Pointer>) {
    return static_cast<std::size_t>(last - first);
  } else {
    return static_cast<std::size_t>(last.get_raw() - first.get_raw());
  }
}

template <fold Kind, class T, class Group, class V, class Op>
T fold_group(const Group& g, const V& x, const T* start, Op op) {
  using sums = accumulation<T, Op, float>;
  if constexpr (sums::widens) {
    const auto first = sums::widen(start ? *start : T(0));
    return sums::narrow(fold_items<Kind>(group_access::member(g), sums::widen(x),
                                         start ? &first : nullptr, sums::operation(op)));
  } else {
    return fold_items<Kind>(group_access::member(g), x, start, op);
  }
}

/// As `fold_range`. A range may be of any length, so floats are widened too.
template <fold Kind, class Group, class In, class T, class Op, class Put>
T fold_elements(const Group& g, In first, std::size_t count, const T& init, Op op, Put put) {
  using sums = accumulation<T, Op, double>;
  return sums::narrow(fold_range<Kind>(
      group_access::member(g), count, sums::widen(init), sums::operation(op),
      [&](std::size_t i) { return sums::widen(first[i]); },
      [&](std::size_t i, const typename sums::type& value) { put(i, sums::narrow(value)); }));
}

template <fold Kind, class Group, class In, class Out, class T, class Op>
Out scan_range(const Group& g, In first, In last, Out result, T init, Op op) {
  const std::size_t count = detail::distance(first, last);
  fold_elements<Kind>(g, first, count, init, op, [&](std::size_t i, const T& value) {
    result[i] = static_cast<pointee<Out>>(value);
  });
  return result + count;
}

} // namespace detail

template <detail::group_type Group>
void group_barrier(Group g, memory_scope fence_scope = Group::fence_scope) {
  if (fence_scope > memory_scope::work_group) atomic_fence(memory_order::acq_rel, fence_scope);
  detail::barrier(detail::group_access::member(g));
}

template <detail::group_type Group, class T>
T group_broadcast(Group g, T x, typename Group::linear_id_type from = 0) {
  return detail::value_from(detail::group_access::member(g), x, from);
}
template <detail::group_type Group, class T>
T group_broadcast(Group g, T x, typename Group::id_type from) {
  return detail::value_from(detail::group_access::member(g), x,
                            detail::linear(from, g.get_local_range()));
}

template <detail::sub_group_type Group, class T> T select_from_group(Group g, T x, id<1> from) {
  return g.shuffle(x, from);
}
template <detail::sub_group_type Group, class T>
T shift_group_left(Group g, T x, std::uint32_t delta = 1) {
  return g.shuffle_down(x, delta);
}
template <detail::sub_group_type Group, class T>
T shift_group_right(Group g, T x, std::uint32_t delta = 1) {
  return g.shuffle_up(x, delta);
}
template <detail::sub_group_type Group, class T>
T permute_group_by_xor(Group g, T x, std::uint32_t mask) {
  return g.shuffle_xor(x, mask);
}

template <detail::group_type Group, class T, class Op> T reduce_over_group(Group g, T x, Op op) {
  return detail::fold_group<detail::fold::total, T>(g, x, nullptr, op);
}
template <detail::group_type Group, class V, class T, class Op>
T reduce_over_group(Group g, V x, T init, Op op) {
  return detail::fold_group<detail::fold::total>(g, x, &init, op);
}
template <detail::group_type Group, class T, class Op>
T inclusive_scan_over_group(Group g, T x, Op op) {
  return detail::fold_group<detail::fold::inclusive, T>(g, x, nullptr, op);
}
template <detail::group_type Group, class V, class Op, class T>
T inclusive_scan_over_group(Group g, V x, Op op, T init) {
  return detail::fold_group<detail::fold::inclusive>(g, x, &init, op);
}
template <detail::group_type Group, class V, class T, class Op>
T exclusive_scan_over_group(Group g, V x, T init, Op op) {
  return detail::fold_group<detail::fold::exclusive>(g, x, &init, op);
}
template <detail::group_type Group, class T, class Op>
T exclusive_scan_over_group(Group g, T x, Op op) {
  return sycl::exclusive_scan_over_group(g, x, known_identity_v<Op, T>, op);
}

template <detail::group_type Group> bool any_of_group(Group g, bool holds) {
  return detail::any_item(detail::group_access::member(g), holds);
}
template <detail::group_type Group> bool all_of_group(Group g, bool holds) {
  return !sycl::any_of_group(g, !holds);
}
template <detail::group_type Group> bool none_of_group(Group g, bool holds) {
  return !sycl::any_of_group(g, holds);
}
template <detail::group_type Group, class T, class Test>
bool any_of_group(Group g, T x, Test test) {
  return sycl::any_of_group(g, static_cast<bool>(test(x)));
}
template <detail::group_type Group, class T, class Test>
bool all_of_group(Group g, T x, Test test) {
  return sycl::all_of_group(g, static_cast<bool>(test(x)));
}
template <detail::group_type Group, class T, class Test>
bool none_of_group(Group g, T x, Test test) {
  return !sycl::any_of_group(g, x, test);
}

template <detail::group_type Group, class Pointer, class Test>
bool joint_any_of(Group g, Pointer first, Pointer last, Test test) {
  return detail::fold_range<detail::fold::total>(
      detail::group_access::member(g), detail::distance(first, last), false, logical_or<bool>(),
      [&](std::size_t i) { return static_cast<bool>(test(first[i])); }, nullptr);
}
template <detail::group_type Group, class Pointer, class Test>
bool joint_all_of(Group g, Pointer first, Pointer last, Test test) {
  return !sycl::joint_any_of(g, first, last, [&](auto&& x) { return !test(x); });
}
template <detail::group_type Group, class Pointer, class Test>
bool joint_none_of(Group g, Pointer first, Pointer last, Test test) {
  return !sycl::joint_any_of(g, first, last, test);
}

template <detail::group_type Group, class Pointer, class T, class Op>
T joint_reduce(Group g, Pointer first, Pointer last, T init, Op op) {
  return detail::fold_elements<detail::fold::total>(g, first, detail::distance(first, last), init,
                                                    op, [](std::size_t, const T&) {});
}
template <detail::group_type Group, class Pointer, class Op>
detail::pointee<Pointer> joint_reduce(Group g, Pointer first, Pointer last, Op op) {
  return sycl::joint_reduce(g, first, last, known_identity_v<Op, detail::pointee<Pointer>>, op);
}

template <detail::group_type Group, class In, class Out, class T, class Op>
Out joint_exclusive_scan(Group g, In first, In last, Out result, T init, Op op) {
  return detail::scan_range<detail::fold::exclusive>(g, first, last, result, init, op);
}
template <detail::group_type Group, class In, class Out, class Op>
Out joint_exclusive_scan(Group g, In first, In last, Out result, Op op) {
  return sycl::joint_exclusive_scan(g, first, last, result,
                                    known_identity_v<Op, detail::pointee<Out>>, op);
}
template <detail::group_type Group, class In, class Out, class Op, class T>
Out joint_inclusive_scan(Group g, In first, In last, Out result, Op op, T init) {
  return detail::scan_range<detail::fold::inclusive>(g, first, last, result, init, op);
}
template <detail::group_type Group, class In, class Out, class Op>
Out joint_inclusive_scan(Group g, In first, In last, Out result, Op op) {
  return sycl::joint_inclusive_scan(g, first, last, result, op,
                                    known_identity_v<Op, detail::pointee<Out>>);
}

} // namespace sycl
