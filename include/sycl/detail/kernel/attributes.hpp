// What a kernel's attributes require of a launch. Neither compiler knows these attributes, so each
// attribute is packed into one number, its code, which reaches the library in one of two ways:
//
// - With g++, a macro adds `regparm(-code)` to the call operator's type. That changes nothing on
//   x86-64, but is part of the type's mangled name. g++ does not evaluate it in a lambda of a
//   template; the name then has the expression, which the library evaluates.
// - clang has no such attribute. quiesce-c++ puts `with_attributes<code>() *` before a lambda, and
//   declares `quiesce_attributes` before a class's call operator.
#pragma once

#include <sycl/detail/kernel/work_group.hpp>
#include <sycl/detail/runtime/info.hpp>
#include <sycl/detail/runtime/specialization.hpp>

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
  static constexpr bool names_its_index =
      std::is_null_pointer_v<Index> || requires(const Kernel& body, Index& at, More&... more) {
        body({at}, more...);
      } || requires(const Kernel& body, More&... more) { body({0}, more...); };

  /// Naming a specialization that is never called might not compile, so each is tried in its turn.
  template <class... First> static void add_generic(kernel_attributes& found) {
    if constexpr (requires { &Kernel::template operator()<First..., Reducers...>; }) {
      found.add_mangled(typeid(&Kernel::template operator()<First..., Reducers...>).name());
    } else if constexpr (requires {
                           &Kernel::template operator()<First..., Reducers..., kernel_handler>;
                         }) {
      found.add_mangled(
          typeid(&Kernel::template operator()<First..., Reducers..., kernel_handler>).name());
    } else if constexpr (requires {
                           &Kernel::template operator()<Index::dimensions, Reducers...>;
                         }) {
      found.add_mangled(
          typeid(&Kernel::template operator()<Index::dimensions, Reducers...>).name());
    }
  }
  static void add_to(kernel_attributes& found) {
    if constexpr (requires { &Kernel::operator(); }) {
      found.add_mangled(typeid(&Kernel::operator()).name());
    } else if constexpr (names_its_index<Reducers...> ||
                         names_its_index<Reducers..., kernel_handler>) {
      add_generic<>(found);
    } else {
      add_generic<Index>(found);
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
