// The fuzzing entry point, for libFuzzer and for the seeded test.
#pragma once

#include <cstddef>
#include <cstdint>

/// Aborts, or lets an exception out, unless the bytes give a finite matrix or a one-line
/// `io::error`.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
