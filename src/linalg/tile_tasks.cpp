// For each kernel: its accesses, its cost, and its bodies for the CPU and the GPU.
#include "linalg/tile_tasks.hpp"

#include "linalg/cpu_kernels.hpp"
#include "linalg/scalars.hpp"
#include "linalg/shares.hpp"

namespace quiesce::linalg {
namespace {

/// The real operations in `depth` multiply-adds for each element of `output`.
template <class T> double flops(const data<T, 2>& output, double depth) {
  return (is_complex<T> ? 8 : 2) * static_cast<double>(output.size()) * depth;
}

template <class T> double depth_of(const data<T, 2>& a, op how = op::none) {
  return static_cast<double>(how == op::none ? a.columns() : a.rows());
}

} // namespace

machine describe(const runtime& owner) {
  machine host{.threads = static_cast<std::size_t>(owner.threads())};
  for (const device& place : owner.devices()) {
    if (place.kind != device_kind::cuda || !cuda_blas<double>::load()) continue;
    host.gpu_memory = host.gpus == 0 ? place.memory : std::min(host.gpu_memory, place.memory);
    ++host.gpus;
  }
  return host;
}

machine describe(const runtime& owner, const grid& ranks) {
  return is_spread(ranks) ? ranks.each_rank() : describe(owner);
}

template <class T>
tile_tasks<T>::tile_tasks(scope in, const grid& ranks, location where)
    : in_(in), where_(where), rank_(in.owner().rank()), host_(describe(in.owner(), ranks)),
      blas_(describe(in.owner()).gpus > 0 ? cuda_blas<T>::load() : nullptr) {}

template <class T>
const data<T, 2>& tile_tasks<T>::input(const matrix<T>& a, std::size_t i, std::size_t j, op how) {
  if (how != op::none) std::swap(i, j);
  if (a.grid().is_local(i, j)) return a.tile(i, j);
  tile& known = received_[{&a, i, j}];
  if (!known) known = a.transient_tile(i, j);
  return known;
}

template <class T>
template <class Builder>
event tile_tasks<T>::submit(Builder&& task, bool has_gpu_kernel) {
  if (!has_gpu_kernel) task.on(device_kind::cpu);
  return task.submit(where_);
}

template <class T>
event tile_tasks<T>::gemm(const gemm_arguments<T>& how, const tile& a, const tile& b, const tile& c,
                          int priority) {
  const auto with = [&](auto output) {
    return submit(start_task(in_, "gemm", read(a), read(b), std::move(output))
                      .flops(flops(c, depth_of(a, how.op_a)))
                      .priority(priority)
                      .cpu([how](auto... tiles) { cpu_kernels<T>::gemm(how, tiles...); })
                      .cuda([how, blas = blas_](cuda::context& gpu, auto... tiles) {
                        blas->gemm(gpu, how, tiles...);
                      }),
                  blas_);
  };
  return how.beta == T(0) ? with(write(c)) : with(update(c));
}

template <class T>
event tile_tasks<T>::rank_k(const rank_k_arguments<T>& how, const tile& a, const tile& c,
                            int priority) {
  if (how.beta == T(0)) ensure_contents(c);
  return submit(start_task(in_, how.hermitian ? "herk" : "syrk", read(a), update(c))
                    .flops(flops(c, depth_of(a, how.op_a) / 2))
                    .priority(priority)
                    .cpu([how](auto... tiles) { cpu_kernels<T>::rank_k(how, tiles...); })
                    .cuda([how, blas = blas_](cuda::context& gpu, auto... tiles) {
                      blas->rank_k(gpu, how, tiles...);
                    }),
                blas_);
}

template <class T>
event tile_tasks<T>::trsm(const trsm_arguments<T>& how, const tile& a, const tile& b,
                          int priority) {
  return submit(start_task(in_, "trsm", read(a), update(b))
                    .flops(flops(b, depth_of(a) / 2))
                    .priority(priority)
                    .cpu([how](auto... tiles) { cpu_kernels<T>::trsm(how, tiles...); })
                    .cuda([how, blas = blas_](cuda::context& gpu, auto... tiles) {
                      blas->trsm(gpu, how, tiles...);
                    }),
                blas_);
}

template <class T>
event tile_tasks<T>::potrf(const potrf_arguments& how, const tile& a, int priority) {
  const cuda_lapack<T>* const lapack = blas_ ? cuda_lapack<T>::load() : nullptr;
  return submit(start_task(in_, "potrf", update(a))
                    .flops(flops(a, depth_of(a) / 6))
                    .priority(priority)
                    .cpu([how](matrix_view<T> block) { cpu_kernels<T>::potrf(how, block); })
                    .cuda([how, lapack](cuda::context& gpu, matrix_view<T> block) {
                      lapack->potrf(gpu, how, block);
                    }),
                lapack);
}

template <class T>
event tile_tasks<T>::copy(const copy_arguments& how, const tile& a, const tile& b) {
  const window& piece = how.piece;
  const auto with = [&](auto output) {
    return submit(start_task(in_, "copy", read(a), std::move(output))
                      .flops(static_cast<double>(piece.rows.size() * piece.columns.size()))
                      .cpu([how](auto... tiles) { cpu_kernels<T>::copy(how, tiles...); })
                      .cuda([how, blas = blas_](cuda::context& gpu, auto from, auto to) {
                        blas->copy(gpu, cut_out(from, how.source, how.piece),
                                   cut_out(to, how.target, how.piece));
                      }),
                  blas_ && piece.whole());
  };
  const bool sets_all =
      piece.whole() && piece.rows == how.target.rows && piece.columns == how.target.columns;
  return sets_all ? with(write(b)) : with(update(b));
}

template <class T> event tile_tasks<T>::fill(T value, const tile& a) {
  return start_task(in_, "fill", write(a))
      .run([value](matrix_view<T> block) { cpu_kernels<T>::fill(value, block); }, where_);
}

template <class T>
void tile_tasks<T>::scale(T factor, matrix<T>& a, std::optional<triangle> part, bool hermitian) {
  for_each_local(a, [&](std::size_t i, std::size_t j) {
    const window used = window_of(a, i, j, part);
    if (used.empty()) return;
    const tile& target = a.tile(i, j);
    if (factor == T(0) && used.whole()) return finish_after(fill(factor, target), target);
    if (factor == T(0)) ensure_contents(target);
    const auto body = [=](matrix_view<T> block) {
      if (factor != T(1)) cpu_kernels<T>::scale(factor, hermitian, used, block);
    };
    finish_after(start_task(in_, "scale", update(target)).run(body, where_), target);
  });
}

// The program's own tasks may have written the tile, so only the engine knows. It tells by refusing
// a task that reads.
template <class T> void tile_tasks<T>::ensure_contents(const tile& a) {
  if (!is_local(a)) return;
  try {
    submit(start_task(in_, "check contents", read(a))
               .cpu([](matrix_view<const T>) {})
               .cuda([](cuda::context&, matrix_view<const T>) {}),
           blas_);
  } catch (const usage_error&) {
    fill(T(0), a);
  }
}

template <class T> event tile_tasks<T>::finish() {
  if (last_.empty()) return {};
  if (last_.size() == 1) return last_.front();
  return start_task(in_, "join").after(last_).run([] {}, where_);
}

#define QUIESCE_INSTANTIATE(T) template class tile_tasks<T>;
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)

} // namespace quiesce::linalg
