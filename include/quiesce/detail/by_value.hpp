// Finds out whether a function takes an argument by value, and so would change only a copy.
//
// Calling a generic lambda with other types would instantiate its body for them, which may not
// compile. So it gets its real arguments, beside a rival overload, and who wins tells the answer.
#pragma once

#include <functional>
#include <tuple>
#include <type_traits>

namespace quiesce::detail {

struct rival_won {};
struct any_argument {
  template <class T> any_argument(T&& /*ignored*/); // NOLINT: it is to bind to anything.
};

/// Wins unless the function is the better match for some argument.
template <class Function, class... Parameters> struct strong_rival : Function {
  using Function::operator();
  rival_won operator()(Parameters...);
};
/// Loses unless the function is the worse match for some argument.
template <class Function, class... Parameters> struct weak_rival : Function {
  using Function::operator();
  rival_won operator()(Parameters...) const volatile;
};

template <class Result, class... Parameters>
std::tuple<Parameters...>* parameters_of(const std::function<Result(Parameters...)>&);

/// Its parameters have types that can be named.
template <class Function>
concept has_signature = requires(Function& function) { std::function(std::move(function)); };
/// Its call operator is a template or is overloaded, and a rival can derive from it.
template <class Function>
concept can_have_rival =
    std::is_class_v<Function> && !std::is_final_v<Function> && !requires { &Function::operator(); };

/// Only a parameter by value matches a `T&` no better than `const volatile T&` does, and no worse
/// than `T&` does.
template <std::size_t Which, class Function, class... Arguments, std::size_t... Index>
constexpr bool copies_argument(std::index_sequence<Index...>) {
  using argument = std::tuple_element_t<Which, std::tuple<Arguments...>>;
  using value = std::remove_reference_t<argument>;
  if constexpr (std::is_lvalue_reference_v<argument> && !std::is_const_v<value>) {
    if constexpr (has_signature<Function>) {
      using parameters = std::remove_pointer_t<decltype(detail::parameters_of(
          std::function(std::declval<Function>())))>;
      return std::is_same_v<std::tuple_element_t<Which, parameters>, value>;
    } else if constexpr (can_have_rival<Function>) {
      using strong =
          strong_rival<Function,
                       std::conditional_t<Index == Which, const volatile value&, Arguments&&>...>;
      using weak =
          weak_rival<Function, std::conditional_t<Index == Which, value&, any_argument>...>;
      return std::is_invocable_r_v<rival_won, strong&, Arguments...> &&
             std::is_invocable_v<weak&, Arguments...>;
    }
  }
  return false;
}

/// Whether the function copies any argument that is a reference to something it may change.
template <class Function, class... Arguments, std::size_t... Index>
constexpr bool copies_an_argument([[maybe_unused]] std::index_sequence<Index...> all) {
  return (copies_argument<Index, Function, Arguments...>(all) || ...);
}

} // namespace quiesce::detail
