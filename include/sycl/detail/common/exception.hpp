// SYCL's one exception class, its error codes, and the list that an asynchronous handler gets.
#pragma once

#include <quiesce/detail/export.hpp>

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace sycl {

class context;

enum class errc {
  success = 0,
  runtime,
  kernel,
  accessor,
  nd_range,
  event,
  kernel_argument,
  build,
  invalid,
  memory_allocation,
  platform,
  profiling,
  feature_not_supported,
  kernel_not_supported,
  backend_mismatch
};

QUIESCE_API const std::error_category& sycl_category() noexcept;
inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), sycl_category()};
}

} // namespace sycl

template <> struct std::is_error_code_enum<sycl::errc> : std::true_type {};

namespace sycl {

namespace detail {

struct context_state;

/// Lets the classes and the library reach one another's private parts.
struct internals {
  template <class T> static auto& state(T& object) noexcept { return object.state_; }
  template <class T, class... Arguments> static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
};

/// The hash of a class that stands for shared state.
template <class T> struct state_hash {
  std::size_t operator()(const T& object) const noexcept {
    const auto& state = internals::state(object);
    return std::hash<std::remove_cvref_t<decltype(state)>>()(state);
  }
};

[[noreturn]] QUIESCE_API void fail(errc code, const char* reason);

} // namespace detail

class QUIESCE_API exception : public virtual std::exception {
public:
  exception(std::error_code code, const std::string& text);
  exception(std::error_code code, const char* text) : exception(code, std::string(text)) {}
  exception(std::error_code code) : exception(code, code.message()) {}
  exception(int value, const std::error_category& category, const std::string& text)
      : exception({value, category}, text) {}
  exception(int value, const std::error_category& category, const char* text)
      : exception({value, category}, text) {}
  exception(int value, const std::error_category& category)
      : exception(std::error_code(value, category)) {}

  exception(const context& origin, std::error_code code, const std::string& text);
  exception(const context& origin, std::error_code code, const char* text)
      : exception(origin, code, std::string(text)) {}
  exception(const context& origin, std::error_code code)
      : exception(origin, code, code.message()) {}
  exception(const context& origin, int value, const std::error_category& category,
            const std::string& text)
      : exception(origin, {value, category}, text) {}
  exception(const context& origin, int value, const std::error_category& category, const char* text)
      : exception(origin, {value, category}, text) {}
  exception(const context& origin, int value, const std::error_category& category)
      : exception(origin, std::error_code(value, category)) {}

  const std::error_code& code() const noexcept { return code_; }
  const std::error_category& category() const noexcept { return code_.category(); }
  const char* what() const noexcept override;
  bool has_context() const noexcept { return context_ != nullptr; }
  context get_context() const;

private:
  std::error_code code_;
  std::shared_ptr<const std::string> text_;
  std::shared_ptr<const detail::context_state> context_;
};

class exception_list {
public:
  using value_type = std::exception_ptr;
  using reference = value_type&;
  using const_reference = const value_type&;
  using size_type = std::size_t;
  using iterator = std::vector<value_type>::const_iterator;
  using const_iterator = iterator;

  size_type size() const noexcept { return state_.size(); }
  iterator begin() const noexcept { return state_.begin(); }
  iterator end() const noexcept { return state_.end(); }

private:
  friend struct detail::internals;

  std::vector<value_type> state_;
};

using async_handler = std::function<void(exception_list)>;

} // namespace sycl
