// Submits the tasks of one call, a kernel on tiles each, so that an algorithm reads as plain loops.
#pragma once

#include "linalg/cuda_kernels.hpp"
#include "linalg/kernel_arguments.hpp"
#include "linalg/tiling.hpp"

#include <quiesce/runtime.hpp>

#include <string_view>
#include <vector>

namespace quiesce::linalg {

/// `owner` as the kernels see it: without its GPUs if cuBLAS cannot be loaded.
machine describe(const runtime& owner);

template <class T> std::size_t tile_bytes(const matrix<T>& a) noexcept {
  return std::min(a.tile_height(), a.rows()) * std::min(a.tile_width(), a.columns()) * sizeof(T);
}

/// Tile (i, j) of op(a), before `op` is applied to its elements.
template <class T>
const data<T, 2>& tile_of(const matrix<T>& a, op how, std::size_t i, std::size_t j) {
  return how == op::none ? a.tile(i, j) : a.tile(j, i);
}

/// Starts a task in `in`.
template <class... Accesses>
auto start_task(const scope& in, std::string_view name, Accesses... accesses) {
  auto task = in.owner().task(std::move(accesses)...);
  task.name(name);
  if (in.members()) task.in(*in.members());
  return task;
}

template <class T> class tile_tasks {
public:
  using tile = data<T, 2>;

  tile_tasks(scope in, location where);

  const machine& host() const noexcept { return host_; }

  /// If `beta` is zero, `c` is only written.
  event gemm(const gemm_arguments<T>& how, const tile& a, const tile& b, const tile& c,
             int priority);
  event rank_k(const rank_k_arguments<T>& how, const tile& a, const tile& c, int priority);
  event trsm(const trsm_arguments<T>& how, const tile& a, const tile& b, int priority);
  event potrf(const potrf_arguments& how, const tile& a, int priority);
  event copy(const copy_arguments& how, const tile& a, const tile& b);
  event fill(T value, const tile& a);
  /// Multiplies `a`, or one triangle of it, by `factor`, and has `finish` cover that. With a factor
  /// of zero `a` need not have contents.
  void scale(T factor, matrix<T>& a, std::optional<triangle> part = {}, bool hermitian = false);
  /// Fills `a` with zeros if nothing has written it, so that a task may go on to set a part of it.
  void ensure_contents(const tile& a);

  /// Has `finish` cover a task, and with it all that the task depends on.
  void finish_after(event task) { last_.push_back(std::move(task)); }
  /// The event of the whole call.
  event finish();

private:
  template <class Builder> event submit(Builder&& task, bool has_gpu_kernel);

  scope in_;
  location where_;
  machine host_;
  /// Null if the tasks must stay on the CPU.
  const cuda_blas<T>* blas_;
  std::vector<event> last_;
};

} // namespace quiesce::linalg
