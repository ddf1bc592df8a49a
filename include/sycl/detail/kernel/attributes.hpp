// What a kernel's attributes require of a launch. Neither compiler knows these attributes, so each
// attribute is packed into one number, its code, which reaches the library in one of two ways:
//
// - With g++, a macro adds `regparm(-code)` to the call operator's type. That changes nothing on
//   x86-64, but is part of the type's mangled name. g++ does not evaluate it in a lambda of a
//   template; the name then has the expression, which the library evaluates.
// - clang has no such attribute. quiesce-c++ puts `with_attributes<code>() *` before a lambda, and
//   declares `quiesce_attributes` before a class's call operator.
#pragma once

#include <sycl/detail/common/info.hpp>
#include <sycl/detail/common/specialization.hpp>
#include <sycl/detail/common/work_group.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <typeinfo>

#if !defined(__clang__) && defined(__x86_64__) && defined(__GXX_RTTI)
#define QUIESCE_ATTRIBUTES_IN_TYPES
#endif

namespace sycl::detail {

/// The low bits of a code.
enum class attribute_kind : unsigned { work_group = 1, sub_group, aspects };
inline constexpr unsigned attribute_kind_bits = 2;
inline constexpr unsigned attribute_size_bits = 19;
inline constexpr std::uint64_t largest_attribute_size = (1U << attribute_size_bits) - 1;

constexpr std::uint64_t pack_attribute(attribute_kind kind,
                                       std::span<const std::uint64_t> values) noexcept {
  std::uint64_t payload = 0;
  for (const std::uint64_t each : values) {
    if (kind == attribute_kind::aspects) {
      payload |= std::uint64_t{1} << std::min<std::uint64_t>(each, 56);
    } else { // No device has a size of 0, or the largest.
      payload = payload << attribute_size_bits |
                (each == 0 ? largest_attribute_size : std::min(each, largest_attribute_size));
    }
  }
  return payload << attribute_kind_bits | static_cast<unsigned>(kind);
}

/// Added to a kind, it shows where an attribute's arguments start in a mangled expression.
inline constexpr int attribute_mark = 731'900;

template <class... Values> constexpr std::uint64_t attribute_code(int marked_kind, Values... each) {
  const std::array<std::uint64_t, sizeof...(Values)> values{static_cast<std::uint64_t>(each)...};
  return pack_attribute(static_cast<attribute_kind>(marked_kind - attribute_mark), values);
}

struct kernel_attributes {
  /// Of `reqd_work_group_size`; it has no dimensions if the kernel has no such attribute.
  std::array<std::size_t, 3> group{};
  std::size_t dimensions = 0;
  /// Of `reqd_sub_group_size`, or 0; and the size that the kernel was built with.
  std::size_t sub_group = 0;
  std::size_t built_sub_group = 0;
  /// A bit for each aspect of `device_has`.
  std::uint64_t aspects = 0;

  bool empty() const noexcept { return dimensions == 0 && sub_group == 0 && aspects == 0; }
  QUIESCE_API void add(std::uint64_t code) noexcept;
  /// Adds those in the mangled type of a pointer to a call operator.
  QUIESCE_API void add_mangled(const char* type);
  /// Ones where it has no size.
  template <int Dimensions> range<Dimensions> group_range() const noexcept {
    range<Dimensions> items = range<Dimensions>() + 1;
    for (std::size_t back = 1; back <= std::min<std::size_t>(dimensions, Dimensions); ++back)
      items[Dimensions - static_cast<int>(back)] = group[dimensions - back];
    return items;
  }
};

#if defined(__clang__)

template <class Lambda> struct attributed {
  friend constexpr auto attributes_on(attributed);
};

template <std::uint64_t... Codes> struct with_attributes {
  /// Instantiating it defines the function that `attributed` declares.
  template <class Lambda> struct attach {
    using type = Lambda;
    friend constexpr auto attributes_on(attributed<Lambda>) { return with_attributes(); }
  };
  template <class Lambda> constexpr typename attach<Lambda>::type operator*(Lambda&& lambda) const {
    return static_cast<Lambda&&>(lambda);
  }
  static void add_to(kernel_attributes& found) noexcept { (found.add(Codes), ...); }
};

#endif

/// Where the library cannot see the attribute, only the build can refuse it.
template <std::size_t Required> struct required_sub_group {
  static_assert(Required == sub_group_size,
                "a kernel requires another sub-group size than the program's, which is 32 unless "
                "all of it is built with -DQUIESCE_SYCL_SUB_GROUP_SIZE=n");
  static constexpr std::size_t alignment = 16;
};

template <class Kernel, class... Arguments>
concept kernel_takes = std::is_invocable_v<const Kernel&, Arguments...> ||
                       std::is_invocable_v<const Kernel&, Arguments..., kernel_handler> ||
                       std::is_invocable_v<const Kernel&, Arguments..., kernel_handler&>;

/// A kernel gets its index and its handler as rvalues, unless it takes only lvalues.
template <class Kernel, class Index, class... Reducers>
using index_for = std::conditional_t<kernel_takes<Kernel, Index, Reducers...>, Index&&, Index&>;
template <class Kernel, class... Arguments>
using handler_for =
    std::conditional_t<std::is_invocable_v<const Kernel&, Arguments..., kernel_handler>,
                       kernel_handler&&, kernel_handler&>;

#ifdef QUIESCE_ATTRIBUTES_IN_TYPES

/// Finds the specialization of a generic call operator that a call with those arguments uses.
/// Naming any other would instantiate its body, which might not compile. So each template argument
/// is tried in a call, where overload resolution refuses a wrong one first.
template <class Kernel, class... Arguments> class generic_call {
public:
  template <class... Types> struct list {};

  /// `Types` are those of the arguments whose parameters may be deduced. If `Dimensions` is not 0,
  /// it is the first template argument.
  template <int Dimensions, class... Types> static void add_to(kernel_attributes& found) {
    add<Dimensions>(found, list<>(), list<std::remove_reference_t<Types>...>());
  }

  template <int Dimensions, class... Given>
  static constexpr bool accepts = requires(const Kernel& body) {
    requires Dimensions == 0;
    body.template operator()<Given...>(std::declval<Arguments>()...);
  } || requires(const Kernel& body) {
    requires Dimensions != 0;
    body.template operator()<Dimensions, Given...>(std::declval<Arguments>()...);
  };

private:
  template <int Dimensions, class... Known, class Next, class... Rest>
  static void add(kernel_attributes& found, list<Known...> known, list<Next, Rest...> /*left*/) {
    if constexpr (accepts<Dimensions, Known..., Next>) {
      add<Dimensions>(found, list<Known..., Next>(), list<Rest...>());
    } else if constexpr (accepts<Dimensions, Known..., Next&>) { // A forwarding reference.
      add<Dimensions>(found, list<Known..., Next&>(), list<Rest...>());
    } else {
      add<Dimensions>(found, known, list<Rest...>());
    }
  }
  template <int Dimensions, class... Known>
  static void add(kernel_attributes& found, list<Known...> /*known*/, list<> /*left*/) {
    if constexpr (!accepts<Dimensions, Known...>) {
      return;
    } else if constexpr (Dimensions == 0) {
      if constexpr (requires { &Kernel::template operator()<Known...>; })
        found.add_mangled(typeid(&Kernel::template operator()<Known...>).name());
    } else if constexpr (requires { &Kernel::template operator()<Dimensions, Known...>; }) {
      found.add_mangled(typeid(&Kernel::template operator()<Dimensions, Known...>).name());
    }
  }
};

#endif

/// A kernel, with the index and the reducers that it is called with. `single_task` has no index.
template <class Kernel, class Index = std::nullptr_t, class... Reducers> class kernel_call {
public:
  static const kernel_attributes& attributes() {
    static const kernel_attributes all = [] {
      kernel_attributes found{.built_sub_group = sub_group_size};
      add_to(found);
      return found;
    }();
    return all;
  }

private:
#if defined(__clang__)
  static void add_to(kernel_attributes& found) {
    if constexpr (requires { attributes_on(attributed<Kernel>()); }) {
      decltype(attributes_on(attributed<Kernel>()))::add_to(found);
    } else if constexpr (requires { Kernel::quiesce_attributes(); }) {
      decltype(Kernel::quiesce_attributes())::add_to(found);
    }
  }
#elif defined(QUIESCE_ATTRIBUTES_IN_TYPES)
  /// Braces match only a parameter whose type is not deduced.
  template <class... More>
  static constexpr bool names_its_index = requires(const Kernel& body, Index& at) {
    body({at}, std::declval<More>()...);
  } || requires(const Kernel& body) { body({0}, std::declval<More>()...); };

  template <class At, class... More> static void add_indexed(kernel_attributes& found) {
    using call = generic_call<Kernel, At, More...>;
    if constexpr (names_its_index<More...>) {
      call::template add_to<0, More...>(found);
    } else if constexpr (call::template accepts<Index::dimensions>) {
      call::template add_to<Index::dimensions, More...>(found);
    } else {
      call::template add_to<0, At, More...>(found);
    }
  }
  template <class... Arguments> static void add_generic(kernel_attributes& found) {
    if constexpr (!std::is_invocable_v<const Kernel&, Arguments...>) {
      if constexpr (kernel_takes<Kernel, Arguments...>)
        add_generic<Arguments..., handler_for<Kernel, Arguments...>>(found);
    } else if constexpr (std::is_null_pointer_v<Index>) {
      generic_call<Kernel, Arguments...>::template add_to<0, Arguments...>(found);
    } else {
      add_indexed<Arguments...>(found);
    }
  }
  static void add_to(kernel_attributes& found) {
    if constexpr (requires { &Kernel::operator(); }) {
      found.add_mangled(typeid(&Kernel::operator()).name());
    } else if constexpr (std::is_null_pointer_v<Index>) {
      add_generic<>(found);
    } else {
      add_generic<index_for<Kernel, Index, Reducers&...>, Reducers&...>(found);
    }
  }
#else
  static void add_to(kernel_attributes& /*found*/) {}
#endif
};

/// Through it g++ folds a code wherever that depends on no template parameter.
template <std::uint64_t Code> struct folded_attribute {
  static constexpr long value = Code;
};

} // namespace sycl::detail

#ifdef QUIESCE_ATTRIBUTES_IN_TYPES
#undef QUIESCE_ATTRIBUTES_IN_TYPES
#define QUIESCE_DETAIL_ATTRIBUTE(...)                                                              \
  gnu::regparm(                                                                                    \
      -::sycl::detail::folded_attribute<::sycl::detail::attribute_code(__VA_ARGS__)>::value)
#define reqd_work_group_size(...)                                                                  \
  reqd_work_group_size(__VA_ARGS__), QUIESCE_DETAIL_ATTRIBUTE(731'901, __VA_ARGS__)
#define reqd_sub_group_size(...)                                                                   \
  reqd_sub_group_size(__VA_ARGS__), QUIESCE_DETAIL_ATTRIBUTE(731'902, __VA_ARGS__)
#define device_has(...)                                                                            \
  device_has(__VA_ARGS__), QUIESCE_DETAIL_ATTRIBUTE(731'903 __VA_OPT__(, ) __VA_ARGS__)
#else
#define reqd_sub_group_size(...)                                                                   \
  reqd_sub_group_size(__VA_ARGS__),                                                                \
      gnu::aligned(::sycl::detail::required_sub_group<(__VA_ARGS__)>::alignment)
#endif
