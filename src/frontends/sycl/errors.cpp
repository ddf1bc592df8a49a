#include "frontends/sycl/errors.hpp"

#include <sycl/detail/runtime/context.hpp>

#include <array>

namespace sycl {
namespace {

class category_of_sycl final : public std::error_category {
public:
  const char* name() const noexcept override { return "sycl"; }
  std::string message(int code) const override {
    static constexpr std::array texts{"success",
                                      "runtime error",
                                      "kernel error",
                                      "accessor error",
                                      "invalid nd_range",
                                      "event error",
                                      "invalid kernel argument",
                                      "build error",
                                      "invalid use",
                                      "memory allocation failed",
                                      "platform error",
                                      "profiling error",
                                      "feature not supported",
                                      "kernel not supported",
                                      "back end mismatch"};
    const auto index = static_cast<std::size_t>(code);
    return index < texts.size() ? texts[index] : "unknown SYCL error";
  }
};

} // namespace

const std::error_category& sycl_category() noexcept {
  static const auto* const category = new category_of_sycl; // Destructors of globals may throw too.
  return *category;
}

exception::exception(std::error_code code, const std::string& text)
    : code_(code), text_(std::make_shared<const std::string>(text)) {}

exception::exception(const context& origin, std::error_code code, const std::string& text)
    : exception(code, text) {
  context_ = detail::internals::state(origin);
}

const char* exception::what() const noexcept { return text_ ? text_->c_str() : ""; }

context exception::get_context() const {
  if (!context_) detail::fail(errc::invalid, "this exception has no context");
  return detail::internals::make<context>(context_);
}

namespace detail {

void fail(errc code, const char* reason) { throw exception(code, reason); }

std::string describe(quiesce::location where) {
  return std::string(where.file) + ':' + std::to_string(where.line);
}

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

void translate(const quiesce::error& cause) {
  fail(dynamic_cast<const quiesce::out_of_memory*>(&cause) ? errc::memory_allocation
       : dynamic_cast<const quiesce::usage_error*>(&cause) ? errc::invalid
                                                           : errc::runtime,
       cause.what());
}

} // namespace detail

} // namespace sycl
