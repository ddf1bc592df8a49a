// Arrays and operands from Python's own objects: buffers, and nested sequences of scalars.
#pragma once

#include "array/elementwise.hpp"
#include "values.hpp"

namespace quiesce::python {

/// It shares the memory. Raises `BufferError` if that is not aligned, or not in our byte order.
arrays::array from_buffer(nb::handle object);
/// Nothing if there are arrays among the items.
std::optional<arrays::array> from_nested(nb::handle object, std::optional<arrays::dtype> type);

/// The operands of one operation. NumPy's arrays are used where they lie, and its scalars keep
/// their types.
class operand_list {
public:
  explicit operand_list(std::span<PyObject* const> objects);

  /// The first that is neither an array nor a number, if any.
  nb::handle stranger() const noexcept { return stranger_; }
  std::span<const arrays::input> inputs() const noexcept { return {inputs_.data(), count_}; }

private:
  void convert(std::span<PyObject* const> objects, std::size_t index);

  std::array<arrays::input, 3> inputs_;
  std::size_t count_;
  std::vector<py_array> converted_;
  nb::handle stranger_;
};

} // namespace quiesce::python
