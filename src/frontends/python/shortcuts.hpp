// The commonest forms of calls for which the package's Python code would take longer than NumPy's
// whole call. Each gives what the function of its name would.
#pragma once

#include "frontends/python/interpreter.hpp"

#include <span>

namespace quiesce::python {

/// It gets the positional arguments, at least one, of a call without keywords. It gives no object
/// if the case is not plain, and has then done nothing.
using shortcut = nb::object (*)(std::span<PyObject* const> arguments);

/// Null if there is none. A method's name starts with "Array.".
shortcut find_shortcut(std::string_view name) noexcept;

} // namespace quiesce::python
