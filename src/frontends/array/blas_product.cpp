// One task takes the whole stack. On the CPU it shares the matrices among the cores, and a thin
// product is cut into pieces that do not depend on the cores, so neither does its result.
#include "frontends/array/blas_product.hpp"

#include "frontends/array/cpu/parallel.hpp"
#include "frontends/array/cuda/cublas_product.hpp"
#include "frontends/array/fusion.hpp"
#include "frontends/array/reduction.hpp"
#include "frontends/array/storage/launch.hpp"
#include "frontends/array/storage/wait_for_access.hpp"

#include <quiesce/linalg/host_blas.hpp>
#include <quiesce/serial_blas.hpp>

#include <limits>

namespace quiesce::arrays {
namespace {

/// In multiply-adds.
constexpr std::int64_t quick_work = 1 << 18;

struct stretch {
  std::int64_t first;
  std::int64_t count;
};

/// The matrices of a stack, or their transposes, as BLAS takes them.
struct blas_stack {
  static std::optional<blas_stack> of(const layout& x, bool transposes) {
    const std::size_t down = x.rank() - (transposes ? 1 : 2);
    const std::size_t across = x.rank() - (transposes ? 2 : 1);
    const std::int64_t size = size_of(x.type);
    for (const linalg::op how : {linalg::op::none, linalg::op::transpose}) {
      const std::size_t along = how == linalg::op::none ? down : across;
      const std::size_t other = down + across - along;
      const std::int64_t ld = x.shape[other] == 1 ? x.shape[along] * size : x.strides[other];
      if ((x.shape[along] == 1 || x.strides[along] == size) && ld % size == 0 &&
          ld / size >= x.shape[along] &&
          std::max(ld / size, x.shape[other]) <= std::numeric_limits<int>::max())
        return blas_stack{x, how, x.shape[down], x.shape[across], ld / size};
    }
    return {};
  }

  /// A block of matrix `index`.
  template <class T>
  matrix_view<T> at(std::byte* memory, std::int64_t index, stretch down,
                    stretch across) const noexcept {
    memory += whole.offset;
    for (std::size_t d = whole.rank() - 2; d > 0; index /= whole.shape[--d])
      memory += index % whole.shape[d - 1] * whole.strides[d - 1];
    if (how != linalg::op::none) std::swap(down, across);
    return {reinterpret_cast<T*>(memory) + down.first + (across.first * ld),
            static_cast<std::size_t>(down.count), static_cast<std::size_t>(across.count),
            static_cast<std::size_t>(ld)};
  }

  /// Nothing unless the matrices follow each other at one distance.
  std::optional<gpu::spaced_matrices> spaced() const noexcept {
    std::optional<std::int64_t> spacing;
    std::int64_t count = 1;
    for (std::size_t d = whole.rank() - 2; d > 0; count *= whole.shape[--d]) {
      if (whole.shape[d - 1] == 1) continue;
      if (!spacing) spacing = whole.strides[d - 1];
      if (whole.strides[d - 1] != *spacing * count) return {};
    }
    const std::int64_t bytes = spacing.value_or(0);
    if (bytes < 0 || bytes % size_of(whole.type) != 0) return {};
    return {{how != linalg::op::none, static_cast<int>(ld), bytes / size_of(whole.type)}};
  }

  layout whole;
  linalg::op how;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t ld;
};

/// How each product is cut. Cuts along the inner dimension give results that have to be added up.
struct cutting {
  enum dimension : std::uint8_t { rows, columns, inner };

  cutting(const blas_stack& left, const blas_stack& right, std::int64_t matrices)
      : sizes{left.rows, right.columns, left.columns}, lengths(sizes) {
    constexpr std::int64_t elements_worth_a_call = 65536;
    constexpr std::int64_t work_worth_a_call = 1 << 21;
    constexpr std::int64_t widest_thin = 128;
    const bool by_columns = left.how == linalg::op::none;
    const std::int64_t width = std::min(left.rows, right.columns);
    if (width > widest_thin) {
      const auto cores = static_cast<std::int64_t>(globals().rt.threads());
      cut_in_blocks(std::min(divide_up(cores, matrices), divide_up(work(), work_worth_a_call)));
    } else if (right.columns > 1) {
      // Each piece packs the other factor again, so it is well longer than that is wide.
      cut(left.rows >= right.columns ? rows : columns,
          std::max({work_worth_a_call / (width * left.columns), 2 * width, std::int64_t{256}}));
    } else if (by_columns && matrices == 1 && left.rows < 8192 &&
               left.rows * left.columns > quick_work) {
      cut(inner, std::max<std::int64_t>(elements_worth_a_call / left.rows, 64));
    } else {
      // If the rows are strided, each call reads a page or more of every column.
      cut(rows,
          std::max<std::int64_t>(elements_worth_a_call / left.columns, by_columns ? 512 : 16));
    }
  }

  std::int64_t count(dimension along) const noexcept {
    return divide_up(sizes[along], lengths[along]);
  }
  std::int64_t pieces() const noexcept { return count(rows) * count(columns) * count(inner); }
  /// The multiply-adds of a piece.
  std::int64_t work() const noexcept { return lengths[rows] * lengths[columns] * lengths[inner]; }
  stretch part(dimension of, std::int64_t piece) const noexcept {
    const std::int64_t first =
        (of == columns ? piece / count(rows) : piece) % count(of) * lengths[of];
    return {first, std::min(lengths[of], sizes[of] - first)};
  }

  std::array<std::int64_t, 3> sizes;
  std::array<std::int64_t, 3> lengths;

private:
  static std::int64_t divide_up(std::int64_t a, std::int64_t b) noexcept { return (a + b - 1) / b; }

  void cut(dimension along, std::int64_t length) noexcept {
    lengths[along] = std::min(length, sizes[along]);
  }
  /// Into the squarest blocks, which pack the least. Large ones are cut further, so that a core
  /// that is late or slow leaves its share to the others.
  void cut_in_blocks(std::int64_t cores) noexcept {
    constexpr std::int64_t largest = std::int64_t{1536} * 1536;
    constexpr std::int64_t granule = 8;
    const std::int64_t blocks = cores * divide_up(sizes[rows] * sizes[columns], cores * largest);
    for (std::int64_t down = 1; down <= blocks && cores > 1; ++down) {
      if (blocks % down != 0) continue;
      const std::int64_t height = divide_up(sizes[rows], down * granule) * granule;
      const std::int64_t width = divide_up(sizes[columns], blocks / down * granule) * granule;
      if (down > 1 && height + width >= lengths[rows] + lengths[columns]) continue;
      cut(rows, height);
      cut(columns, width);
    }
  }
};

template <class T> std::optional<array> multiply_as(const array& a, const array& b) try {
  const bool transposes = b.shape.back() > 1;
  const array& first = transposes ? b : a;
  const array& second = transposes ? a : b;
  const std::optional<blas_stack> left = blas_stack::of(first, transposes);
  const std::optional<blas_stack> right = blas_stack::of(second, transposes);
  if (!left || !right) return {};
  const std::int64_t matrices = first.size() / (left->rows * left->columns);
  const cutting cut(*left, *right, matrices);
  const std::int64_t pieces = cut.pieces();
  const std::int64_t count = matrices * pieces;
  const std::int64_t work = cut.work();
  const bool has_partial_sums = cut.count(cutting::inner) > 1;
  // A few long sums would leave the cores idle.
  if (right->columns == 1 && count < 4 && work > 1 << 20) return {};
  force(*a.store);
  force(*b.store);
  dims shape = a.shape;
  shape.back() = b.shape.back();
  if (has_partial_sums) shape.insert(shape.begin(), pieces);
  array result = allocate(row_major(shape, a.type), a.place());

  launch task(a.place(), "matmul");
  const std::array slots{task.use(*first.store, usage::read, first.extent()),
                         task.use(*second.store, usage::read, second.extent()),
                         task.use(*result.store, usage::write)};
  const auto multiply = [=, x = *left, y = *right, z = blas_stack::of(result, transposes).value()](
                            const linalg::host_blas<T>& blas, const addresses& memory) {
    // A multiply-add takes a fraction of the time of a pass's element.
    cpu::parallel_ranges(count, 1 + (work / 8), [&](std::int64_t from, std::int64_t to) {
      std::vector<typename linalg::host_blas<T>::product> some;
      for (std::int64_t i = from; i < to; ++i) {
        const stretch down = cut.part(cutting::rows, i % pieces);
        const stretch across = cut.part(cutting::columns, i % pieces);
        const stretch inner = cut.part(cutting::inner, i % pieces);
        some.push_back(
            {x.at<const T>(memory[slots[0]], i / pieces, down, inner),
             y.at<const T>(memory[slots[1]], i / pieces, inner, across),
             z.at<T>(memory[slots[2]], has_partial_sums ? i : i / pieces, down, across)});
        if (some.size() < 256 && i + 1 < to) continue;
        blas.multiply(x.how, y.how, some);
        some.clear();
      }
    });
  };
  // Such a product takes no longer than waking a worker and waiting for it. Making a `host_blas`
  // reads the limits on memory, which would take longer than the smallest do.
  const auto here = [&](const addresses& memory) {
    static const linalg::host_blas<T> blas(globals().rt);
    with_serial_blas([&] { multiply(blas, memory); });
  };
  if (first.size() * right->columns <= quick_work && task.run_if_idle(here)) return result;
  // It may have to wait for a buffer, so it is never brief.
  const event submitted = task.as_cpu_task(
      brief_elements + 1, [multiply, blas = linalg::host_blas<T>(globals().rt)](
                              const addresses& memory) { multiply(blas, memory); });
  if (a.store->is_shared() || b.store->is_shared()) await(submitted);
  return has_partial_sums ? reduce(op::add, result, 1, result.type) : std::move(result);
} catch (const out_of_memory&) {
  return {};
}

/// cuBLAS loads a complex number in one piece.
bool is_aligned(const array& x) {
  const auto start =
      reinterpret_cast<std::intptr_t>(x.store->lender ? x.store->address() : nullptr);
  return (start + x.offset) % size_of(x.type) == 0;
}

/// As the column-major C' = B' A'.
std::optional<array> multiply_on_gpu(const array& a, const array& b) {
  dims shape = a.shape;
  shape.back() = b.shape.back();
  const layout packed = row_major(std::move(shape), a.type);
  std::vector<gpu::spaced_matrices> all;
  for (const layout* const each : std::array<const layout*, 3>{&b, &a, &packed}) {
    const std::optional<blas_stack> stack = blas_stack::of(*each, true);
    const auto spaced = stack ? stack->spaced() : std::nullopt;
    if (!spaced) return {};
    all.push_back(*spaced);
  }
  const std::int64_t rows = a.shape[a.rank() - 2];
  const std::int64_t count = a.size() / (rows * a.shape.back());
  if (count > std::numeric_limits<int>::max() || !is_aligned(a) || !is_aligned(b)) return {};
  gpu::product_launcher enqueue = gpu::plan_products(
      {a.type, static_cast<int>(count), static_cast<int>(b.shape.back()), static_cast<int>(rows),
       static_cast<int>(a.shape.back()), all[0], all[1], all[2]});
  force(*a.store);
  force(*b.store);
  array result = allocate(packed, a.place());
  launch task(a.place(), "matmul");
  const std::array slots{task.use(*b.store, usage::read), task.use(*a.store, usage::read),
                         task.use(*result.store, usage::write)};
  task.on_gpu([enqueue = std::move(enqueue), slots, left = b.offset,
               right = a.offset](cuda::context& gpu, const addresses& memory) {
    enqueue(gpu, memory[slots[0]] + left, memory[slots[1]] + right, memory[slots[2]]);
  });
  return result;
}

} // namespace

std::optional<array> blas_product(const array& a, const array& b) {
  if (is_gpu(a.place())) return multiply_on_gpu(a, b);
  switch (a.type) {
  case dtype::float32: return multiply_as<float>(a, b);
  case dtype::float64: return multiply_as<double>(a, b);
  case dtype::complex64: return multiply_as<std::complex<float>>(a, b);
  case dtype::complex128: return multiply_as<std::complex<double>>(a, b);
  default: return {};
  }
}

std::optional<array> small_product(const array& a, const array& b) {
  const auto is_plain = [](const array& x) {
    return (x.rank() == 1 || x.rank() == 2) && !is_gpu(x.place());
  };
  if (!is_plain(a) || !is_plain(b) || a.shape.back() != b.shape[0]) return {};
  if (a.rank() == 1 && b.rank() == 1) return sum_of_products(a, b, 1);
  const std::int64_t columns = b.rank() == 2 ? b.shape[1] : 1;
  if (a.type != b.type || a.size() == 0 || columns == 0 || a.size() > quick_work / columns)
    return {};
  std::optional<array> product = blas_product(
      a.rank() == 2 ? a : a.with({a.type, a.offset, {1, a.shape[0]}, {0, a.strides[0]}}),
      b.rank() == 2 ? b : b.with({b.type, b.offset, {b.shape[0], 1}, {b.strides[0], 0}}));
  if (!product || a.rank() == b.rank()) return product;
  return product->with(row_major({product->size()}, a.type));
}

} // namespace quiesce::arrays
