// For each operation: the call, and the two sides of the identity that its result must satisfy.
#include "cli/bench/trial.hpp"

#include "cli/bench/random.hpp"
#include "cli/stopwatch.hpp"

namespace quiesce::cli {

using linalg::op;

template <linalg::scalar T>
trial<T>::trial(runtime& rt, const linalg::grid& grid, const problem& task, std::size_t tile,
                bool check)
    : rt_(rt), grid_(grid), task_(task), tile_(tile), operands_(task.operands()) {
  for (const operand& each : operands_) matrices_.emplace_back(rt, grid, each.size, tile);
  for (std::size_t i = 0; i < matrices_.size(); ++i) {
    // Filling comes first, because pinning would touch every page from this one thread.
    fill(i);
    pins_.push_back(rt.pin(matrices_[i].local.elements()));
  }
  if (check) expected_ = probe_inputs();
}

template <linalg::scalar T> void trial<T>::fill(std::size_t index) {
  fill_random(rt_, matrices_[index], index);
  if (operands_[index].definite) make_definite(matrices_[index]);
}

template <linalg::scalar T> void trial<T>::prepare() {
  if (std::exchange(pristine_, false)) return;
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (operands_[i].overwritten) fill(i);
  }
}

template <linalg::scalar T> timing trial<T>::run() {
  rt_.wait(); // The ranks start together.
  const stopwatch clock;
  std::vector<linalg::matrix<T>> tiled;
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    const io::shape& size = operands_[i].size;
    if (operands_[i].overwritten) {
      tiled.emplace_back(rt_, grid_, size.rows, size.columns, view(i), tile_, location::current());
    } else {
      tiled.emplace_back(rt_, grid_, size.rows, size.columns, matrix_view<const T>(view(i)), tile_,
                         location::current());
    }
  }
  submit(tiled);
  for (const auto& each : tiled) each.flush();
  rt_.wait();
  for (auto& each : tiled) {
    if (each.writable()) each.release();
  }
  return {clock.seconds(), matrices_.back().height};
}

template <linalg::scalar T> event trial<T>::submit(std::vector<linalg::matrix<T>>& tiled) {
  constexpr auto lower = linalg::triangle::lower;
  linalg::matrix<T>& a = tiled.front();
  linalg::matrix<T>& result = tiled.back();
  switch (task_.what.op) {
  case operation::gemm: return linalg::gemm(rt_, op::none, op::none, 1, a, tiled[1], 1, result);
  case operation::syrk: return linalg::syrk(rt_, lower, op::none, 1, a, 1, result);
  case operation::herk: return linalg::herk(rt_, lower, op::none, 1, a, 1, result);
  case operation::trsm:
    return linalg::trsm(rt_, linalg::side::left, lower, op::none, linalg::diagonal::non_unit, 1, a,
                        result);
  case operation::potrf: return linalg::potrf(rt_, lower, result);
  case operation::potrs: return linalg::potrs(rt_, lower, a, result);
  case operation::posv: return linalg::posv(rt_, lower, a, result);
  case operation::lacpy: return linalg::copy(rt_, a, result);
  }
  return {};
}

template <linalg::scalar T> probe<T> trial<T>::probe_inputs() {
  const share<T>& a = matrices_.front();
  const share<T>& last = matrices_.back();
  const probe<T> x(rt_, last.whole.columns);
  switch (task_.what.op) {
  case operation::gemm:
    return x.multiplied_by(matrices_[1]).multiplied_by(a) + x.multiplied_by(last);
  case operation::syrk:
    return x.multiplied_by(a, structure::general, op::transpose).multiplied_by(a) +
           x.multiplied_by(last, structure::symmetric);
  case operation::herk:
    return x.multiplied_by(a, structure::general, op::adjoint).multiplied_by(a) +
           x.multiplied_by(last, structure::hermitian);
  case operation::potrf: return x.multiplied_by(a, structure::hermitian);
  case operation::trsm:
  case operation::potrs:
  case operation::posv: return x.multiplied_by(last);
  case operation::lacpy: break;
  }
  return x.multiplied_by(a);
}

template <linalg::scalar T> probe<T> trial<T>::probe_result() {
  const share<T>& a = matrices_.front();
  const share<T>& result = matrices_.back();
  const probe<T> x(rt_, result.whole.columns);
  const auto through_factors = [&](const probe<T>& y) {
    return y.multiplied_by(a, structure::triangular, op::adjoint)
        .multiplied_by(a, structure::triangular);
  };
  switch (task_.what.op) {
  case operation::syrk: return x.multiplied_by(result, structure::symmetric);
  case operation::herk: return x.multiplied_by(result, structure::hermitian);
  case operation::trsm: return x.multiplied_by(result).multiplied_by(a, structure::triangular);
  case operation::potrf: return through_factors(x);
  case operation::potrs: return through_factors(x.multiplied_by(result));
  case operation::posv:
    fill(0); // The factor has replaced A.
    return x.multiplied_by(result).multiplied_by(a, structure::hermitian);
  case operation::gemm:
  case operation::lacpy: break;
  }
  return x.multiplied_by(result);
}

template <linalg::scalar T> double trial<T>::error() {
  // The longest sum runs along a row of the first operand. The solvers make two or three in turn.
  const operation what = task_.what.op;
  const std::size_t passes = what == operation::posv ? 3 : what == operation::potrs ? 2 : 1;
  const std::size_t depth = what == operation::lacpy ? 0 : passes * operands_[0].size.columns;
  return probe_result().distance(expected_.value(), depth);
}

template class trial<float>;
template class trial<double>;
template class trial<std::complex<float>>;
template class trial<std::complex<double>>;

} // namespace quiesce::cli
