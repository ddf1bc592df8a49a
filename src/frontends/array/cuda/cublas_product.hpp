// cuBLAS's products of evenly spaced matrices. The library is loaded for the first one.
#pragma once

#include "frontends/array/storage/launch.hpp"

namespace quiesce::arrays::gpu {

/// Column-major matrices. Distances are in elements.
struct spaced_matrices {
  bool is_transposed;
  int ld;
  std::int64_t spacing;
};

/// C = op(A) op(B), `count` times.
struct product_batch {
  dtype type;
  int count;
  int rows;
  int columns;
  int depth;
  spaced_matrices a;
  spaced_matrices b;
  spaced_matrices c;
};

/// Enqueues the products, for a task's body.
using product_launcher =
    std::function<void(cuda::context& gpu, const std::byte* a, const std::byte* b, std::byte* c)>;

product_launcher plan_products(const product_batch& batch);

} // namespace quiesce::arrays::gpu
