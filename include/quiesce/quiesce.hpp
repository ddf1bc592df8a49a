// The whole native API. docs/reference.md is its manual.
#pragma once

#include <quiesce/cuda_stream.hpp> // IWYU pragma: export
#include <quiesce/error.hpp>       // IWYU pragma: export
#include <quiesce/exit.hpp>
#include <quiesce/interruption.hpp> // IWYU pragma: export
#include <quiesce/parallel_for.hpp> // IWYU pragma: export
#include <quiesce/runtime.hpp>      // IWYU pragma: export
