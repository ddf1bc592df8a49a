// Basic indexing, which gives a view.
#pragma once

#include "frontends/python/values.hpp"

namespace quiesce::python {

/// Nothing if `key` has anything but integers, slices, None and an ellipsis.
std::optional<arrays::array> basic_view(const arrays::array& x, nb::handle key);
bool has_ellipsis(PyObject* key) noexcept;

} // namespace quiesce::python
