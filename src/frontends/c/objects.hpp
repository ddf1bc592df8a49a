// The objects behind the handles of <quiesce/quiesce.h>.
#pragma once

#include "frontends/c/handles.hpp"

#include <quiesce/quiesce.hpp>

#include <complex>

namespace quiesce::c {

/// A host view of any type.
class any_hold {
public:
  virtual ~any_hold() = default;

  qs_view view{};
};

/// Data of any type, perhaps on loan.
class any_data {
public:
  any_data() = default;
  any_data(const any_data&) = delete;
  virtual ~any_data() = default;

  const untyped_access& access(qs_mode mode) const {
    const auto index = static_cast<std::size_t>(mode) - QS_READ;
    if (index >= modes_) refuse(mode);
    return accesses_[index];
  }
  virtual std::unique_ptr<any_data> part(std::size_t row, std::size_t column, std::size_t rows,
                                         std::size_t columns, location where) const = 0;
  virtual std::unique_ptr<any_hold> acquire(runtime& owner, qs_mode mode, location where) const = 0;
  virtual void name(std::string_view text) const = 0;
  /// Ends the loan, if it is one.
  virtual void release(location where) = 0;

protected:
  /// In the order of `qs_mode`.
  void add(const untyped_access& next) noexcept { accesses_[modes_++] = next; }

private:
  [[noreturn]] static void refuse(qs_mode mode);

  std::size_t modes_ = 0;
  std::array<untyped_access, QS_MAX> accesses_;
};

template <class T> std::unique_ptr<any_data> wrap(data<T, 2> elements);

template <> struct handle_traits<qs_runtime> : handle_to<runtime, handle_kind::runtime> {};
template <> struct handle_traits<qs_data> : handle_to<any_data, handle_kind::data> {};
template <> struct handle_traits<qs_hold> : handle_to<any_hold, handle_kind::hold> {};
template <> struct handle_traits<qs_event> : handle_to<event, handle_kind::event> {};
template <> struct handle_traits<qs_group> : handle_to<group, handle_kind::group> {};
template <> struct handle_traits<qs_promise> : handle_to<promise, handle_kind::promise> {};
template <> struct handle_traits<qs_graph> : handle_to<graph, handle_kind::graph> {};

inline void hand_out_if_wanted(qs_event** done, event&& task) {
  if (done) hand_out(done, [&] { return std::make_unique<event>(std::move(task)); });
}

template <class T> inline constexpr qs_type type_of = QS_BYTE;
template <> inline constexpr qs_type type_of<std::int32_t> = QS_INT32;
template <> inline constexpr qs_type type_of<std::int64_t> = QS_INT64;
template <> inline constexpr qs_type type_of<float> = QS_FLOAT;
template <> inline constexpr qs_type type_of<double> = QS_DOUBLE;
template <> inline constexpr qs_type type_of<std::complex<float>> = QS_COMPLEX_FLOAT;
template <> inline constexpr qs_type type_of<std::complex<double>> = QS_COMPLEX_DOUBLE;

[[noreturn]] void refuse_type(qs_type type);

/// Calls `visit` with a value of that type.
template <class Visit> auto with_floating_type(qs_type type, const Visit& visit) {
  switch (type) {
  case QS_FLOAT: return visit(float{});
  case QS_DOUBLE: return visit(double{});
  case QS_COMPLEX_FLOAT: return visit(std::complex<float>{});
  case QS_COMPLEX_DOUBLE: return visit(std::complex<double>{});
  default: refuse_type(type);
  }
}

} // namespace quiesce::c
