// Handles to the data that tasks name: owned by the runtime, or on loan from the program.
#pragma once

#include <quiesce/detail/element_type.hpp>
#include <quiesce/detail/handle.hpp>
#include <quiesce/location.hpp>

#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

namespace quiesce {

namespace detail {

/// A datum's shape. One-dimensional data is a single column.
struct shape {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t element_size = 1;
  std::uint32_t alignment = 1;
  element_type element = element_type::unknown;

  shape with_size(std::size_t new_rows, std::size_t new_columns) const noexcept {
    return {new_rows, new_columns, element_size, alignment, element};
  }
};

/// A block of a datum, by its first element and its size.
struct rectangle {
  std::size_t row = 0;
  std::size_t column = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;

  bool operator==(const rectangle&) const = default;
};

QUIESCE_API handle<datum> make_part(datum* whole, const rectangle& area, location where);
QUIESCE_API std::vector<handle<datum>> split(datum* whole, std::size_t row_pieces,
                                             std::size_t column_pieces, location where);
QUIESCE_API bool are_same_part(const datum* a, const datum* b) noexcept;
QUIESCE_API shape shape_of(const datum* object) noexcept;
QUIESCE_API std::optional<int> owner_of(const datum* object) noexcept;
QUIESCE_API void set_name(datum* object, std::string_view name);
QUIESCE_API void flush_loan(datum* object, location where) noexcept;
QUIESCE_API void end_loan(datum* object, location where);
QUIESCE_API void drop_loan(datum* object) noexcept;

} // namespace detail

/// A shared handle to an array (`Rank` 1) or a column-major matrix (`Rank` 2). The storage goes
/// when the last handle and the last task that names it have gone; dropping a handle never blocks.
template <class T, int Rank = 1> class data {
  static_assert(
      (Rank == 0 || std::is_trivially_copyable_v<T>) && !std::is_const_v<T>,
      "data is moved as bytes: its elements must be trivially copyable and not const; for "
      "other types use an object");
  static_assert(Rank >= 0 && Rank <= 2, "data has at most two dimensions");

public:
  using value_type = T;
  static constexpr int rank = Rank;
  data() = default;

  /// False for a default-constructed or moved-from handle.
  explicit operator bool() const noexcept { return static_cast<bool>(state_); }
  /// For data that tasks resize, the size at this moment.
  std::size_t size() const noexcept
    requires(Rank > 0)
  {
    const detail::shape shape = detail::shape_of(state_.get());
    return shape.rows * shape.columns;
  }
  std::size_t rows() const noexcept
    requires(Rank == 2)
  {
    return detail::shape_of(state_.get()).rows;
  }
  std::size_t columns() const noexcept
    requires(Rank == 2)
  {
    return detail::shape_of(state_.get()).columns;
  }
  /// A part shares the elements of the whole, and is used like any data. Tasks on parts that do not
  /// overlap run in parallel. One that is out of range throws `usage_error`.
  data part(std::size_t first, std::size_t size, location where = location::current()) const
    requires(Rank == 1)
  {
    return data(detail::make_part(state_.get(), {first, 0, size, 1}, where));
  }
  data part(std::size_t row, std::size_t column, std::size_t rows, std::size_t columns,
            location where = location::current()) const
    requires(Rank == 2)
  {
    return data(detail::make_part(state_.get(), {row, column, rows, columns}, where));
  }
  /// So many parts, in order, whose sizes differ by one at most.
  std::vector<data> split(std::size_t pieces, location where = location::current()) const
    requires(Rank == 1)
  {
    return wrap(detail::split(state_.get(), pieces, 1, where));
  }
  /// Block (i, j) is at `i + j * row_pieces`.
  std::vector<data> split(std::size_t row_pieces, std::size_t column_pieces,
                          location where = location::current()) const
    requires(Rank == 2)
  {
    return wrap(detail::split(state_.get(), row_pieces, column_pieces, where));
  }

  /// The rank that it was given as its owner, if any.
  std::optional<int> owner() const noexcept { return detail::owner_of(state_.get()); }
  /// What errors and reports call it; without a name they give the line that made it.
  void name(std::string_view text) const { detail::set_name(state_.get(), text); }

  friend bool operator==(const data& a, const data& b) noexcept {
    return a.state_.get() == b.state_.get() ||
           detail::are_same_part(a.state_.get(), b.state_.get());
  }

private:
  template <class, int> friend class loan;
  friend struct detail::internals;
  explicit data(detail::handle<detail::datum> state) noexcept : state_(std::move(state)) {}

  static std::vector<data> wrap(std::vector<detail::handle<detail::datum>> states) {
    std::vector<data> all;
    all.reserve(states.size());
    for (auto& each : states) all.push_back(data(std::move(each)));
    return all;
  }

  detail::handle<detail::datum> state_;
};

/// A shared handle to one host object of any type. A body gets a reference to it.
template <class T> using object = data<T, 0>;

/// Data that lives in the program's memory, which the program leaves alone until the loan ends.
/// A `data` handle copied from it may outlive the loan, but no task may then name it.
template <class T, int Rank = 1> class loan : public data<T, Rank> {
public:
  loan() = default;
  loan(loan&& other) noexcept = default;
  loan& operator=(loan&& other) noexcept {
    if (this != &other) {
      detail::drop_loan(this->state_.get());
      this->state_ = std::move(other.state_);
    }
    return *this;
  }
  /// Waits for every task that names it, and leaves the result in the program's memory. Inside a
  /// task that it would wait for, the end is deferred.
  ~loan() { detail::drop_loan(this->state_.get()); }

  /// Ends the loan as the destructor would, then rethrows the error that poisoned it, if any.
  /// After `deadlock_error` the loan is still open.
  void release(location where = location::current()) {
    detail::end_loan(this->state_.get(), where);
  }
  /// Has the result copied back from a device as soon as the tasks so far have produced it, and
  /// returns at once. Flushing many loans before ending them overlaps the copies with the work.
  void flush(location where = location::current()) const noexcept {
    detail::flush_loan(this->state_.get(), where);
  }

private:
  friend struct detail::internals;
  explicit loan(detail::handle<detail::datum> state) noexcept : data<T, Rank>(std::move(state)) {}
};

} // namespace quiesce
