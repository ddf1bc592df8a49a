// Operations on scalars whose values are known, and on short lines of elements that no task is
// using. A loop over those would spend most of its time on expressions and kernels, so the
// commonest cases go straight to a kernel's loop. Each function declines a case that is not plain,
// and has then done nothing; elementwise.hpp takes them all.
#pragma once

#include "frontends/array/storage/storage.hpp"
#include "frontends/array/types/operations.hpp"

#include <span>

namespace quiesce::arrays {

/// One of our scalars, an array, or else a number of Python's.
struct direct_input {
  bool is_typed() const noexcept { return typed || whole; }
  dtype type() const noexcept { return typed ? typed->type : whole->type; }

  const typed_element* typed = nullptr;
  const array* whole = nullptr;
  number weak;
};

/// These give what `apply` would. For an operation with one input, pass that twice.
bool apply_to_scalars(op code, const direct_input& a, const direct_input& b, typed_element& result);
std::optional<array> apply_to_lines(op code, const direct_input& a, const direct_input& b);
bool apply_to_line_in_place(op code, const array& target, const direct_input& other);
bool assign_to_line(const array& target, const direct_input& value);
/// The sum of the products of two vectors.
bool multiply_lines(const array& a, const array& b, typed_element& result);
/// A row-major copy of a vector or of a row-major array, as `type`.
std::optional<array> convert_line(const array& x, dtype type);
/// Row-major arrays of one type, joined along their first dimension.
std::optional<array> join_lines(std::span<const array* const> pieces);

// These take all the elements of a row-major array. They read no more than takes as long as handing
// them to a worker would.

/// Whether one of the bools is `truth`.
std::optional<bool> find_truth(const array& mask, bool truth);
std::optional<std::int64_t> count_truths(const array& mask);
/// The position of the first NaN, or else of the first minimum or maximum.
std::optional<std::int64_t> find_extreme(op code, const array& x);

/// What `full` would give.
std::optional<array> filled_at_once(const layout& packed, const element& value,
                                    const device& place);

/// The element that lies `offset` bytes into the storage of `x`.
bool load_if_idle(const array& x, std::int64_t offset, typed_element& value);
/// Assigns a scalar to that element.
bool store_if_idle(const array& x, std::int64_t offset, const direct_input& value);

/// An array on the CPU, without dimensions, that has the value.
array holding(const typed_element& value);

} // namespace quiesce::arrays
