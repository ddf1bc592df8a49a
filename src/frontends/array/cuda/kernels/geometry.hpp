// How the GPU's kernels divide their work. The code that launches them includes this too.
#pragma once

namespace quiesce::arrays::gpu {

inline constexpr int block_threads = 256;
/// The elements that a thread of a store or a scatter computes before it writes any.
inline constexpr int store_run = 4;
/// The same for a fold, before it combines them.
inline constexpr int fold_run = 8;
/// The elements that one thread, and one block, of a scan takes.
inline constexpr int scan_run = 8;
inline constexpr int scan_tile = scan_run * block_threads;

enum class scan_phase : long long { whole_rows, tiles, carry, in_order };

/// What a kernel writes to its status if it fails.
inline constexpr int bad_index = 1;
inline constexpr int negative_exponent = 2;

} // namespace quiesce::arrays::gpu
