// The whole native API. docs/tasks.md is its manual.
#pragma once

#include <quiesce/error.hpp>   // IWYU pragma: export
#include <quiesce/runtime.hpp> // IWYU pragma: export
