#include "tools/cli/spectrum/spectrum.hpp"

#include "tools/cli/matrices/files.hpp"
#include "tools/cli/matrices/flops.hpp"
#include "tools/cli/matrices/norms.hpp"
#include "tools/cli/matrices/symmetry.hpp"
#include "tools/cli/ranks/ranks.hpp"
#include "tools/cli/spectrum/quality.hpp"
#include "tools/cli/terminal/stopwatch.hpp"
#include "tools/io/error.hpp"
#include "tools/io/scalar.hpp"

#include <filesystem>

namespace quiesce::cli {
namespace {

/// Of the values, the left vectors and the right ones. Only rank 0 has any.
using writers = std::array<std::unique_ptr<io::writer>, 3>;

operands open_matrix(const file_job& job, bool hermitian, input_file& input, writers& outputs) {
  std::vector<std::filesystem::path> taken;
  for (std::size_t i = 0; const auto& path : {job.output, job.left, job.right}) {
    std::unique_ptr<io::writer>& output = outputs.at(i++);
    if (!path) continue;
    output = std::make_unique<io::writer>(*path);
    if (*path == "/dev/null") continue;
    const std::filesystem::path target = output->target();
    if (std::ranges::count(taken, target) > 0)
      throw io::error("{}: two results cannot be written to one file", *path);
    taken.push_back(target);
  }
  input.open_a(job);
  const io::reader& a = *input.reader;
  if (hermitian && (a.shape().rows != a.shape().columns || a.shape().vector))
    throw io::error("{} is not a square matrix; quiesce svd takes any shape", describe(a));
  return {{a.shape(), a.order()}, {}, a.is_complex()};
}

template <class T> class spectrum_run {
public:
  spectrum_run(const file_job& job, bool hermitian, const file_layout& given,
               const input_file& input, const writers& outputs)
      : job_(job), hermitian_(hermitian), given_(given), input_(input), outputs_(outputs),
        size_(given.size), count_(std::min(size_.rows, size_.columns)) {}

  summary run(const options& settings) {
    describe_and_require_memory();
    loader<T> of_a(input_, given_, "A");
    ranks::checkpoint();

    runtime rt(settings);
    const tiling cut = tiling_for<T>(rt, job_.use.grid_rows, job_.tile, size_);
    const tiled<T> a = of_a.load(cut, job_.a);
    if (hermitian_ && !a.empty()) require_hermitian(a);
    decomposition<T> found{hermitian_, {cut, {count_, 1, true}}, {}, {}};
    if (job_.left) found.left.emplace(cut, io::shape{size_.rows, count_});
    if (job_.right) found.right.emplace(cut, io::shape{count_, size_.columns});
    compute(a, found);
    require_finite(found.values, hermitian_ ? "an eigenvalue" : "a singular value");
    facts_.spectrum = during(stage("checking"), [&] { return judge(a, found); });
    write_result(outputs_[0].get(), found.values.size(), found.values);
    if (found.left) write_result(outputs_[1].get(), found.left->size(), *found.left);
    if (found.right) write_result(outputs_[2].get(), found.right->size(), *found.right);
    return std::move(facts_);
  }

private:
  void describe_and_require_memory() {
    const int factors = (job_.left ? 1 : 0) + (job_.right ? 1 : 0);
    const auto rows = static_cast<double>(size_.rows);
    const auto columns = static_cast<double>(size_.columns);
    facts_.method_name = hermitian_ ? "heev" : "gesvd";
    facts_.method = fmt::format("reduction, then divide and conquer ({})", facts_.method_name);
    facts_.complex = io::is_complex<T>;
    facts_.result = {count_, 1, true};
    facts_.flops =
        hermitian_ ? flops::heev(rows, factors > 0) : flops::gesvd(rows, columns, factors);
    if (ranks::own() != 0) return;
    facts_.problem = fmt::format("A = {}", describe(*input_.reader));
    const auto bytes = [&](const io::shape& size) {
      return bytes_on_node(size, sizeof(T), job_.tile);
    };
    io::require_memory(
        bytes_to_load(given_, sizeof(T)) + (bytes(size_) * (factors > 0 ? 4 : 2)) +
            (bytes({count_, count_}) * (hermitian_ ? 2 : 2.5) * factors),
        fmt::format("the {} of {}", hermitian_ ? "eigenproblem" : "SVD", describe(*input_.reader)));
  }

  void require_hermitian(const tiled<T>& a) const {
    const auto largest = static_cast<double>(std::ranges::max(largest_in(a, {})));
    if (const auto counterexample = symmetry_of(a, largest).counterexample) {
      throw io::error("{}: the matrix is not {}, as eig needs: {}",
                      input_.reader ? input_.reader->name() : job_.a,
                      io::is_complex<T> ? "Hermitian" : "symmetric", *counterexample);
    }
  }

  void compute(const tiled<T>& a, decomposition<T>& found) {
    runtime& rt = a.rt();
    rt.wait();
    const stage computing("decomposing",
                          flops_gauge(rt, facts_.flops * flops::factor(io::is_complex<T>)));
    const task_counts before = tasks_of(rt, a.cut().grid);
    const stopwatch clock;
    linalg::matrix<T>* const left = found.left ? &found.left->tiles() : nullptr;
    linalg::matrix<T>* const right = found.right ? &found.right->tiles() : nullptr;
    constexpr auto lower = linalg::triangle::lower;
    if (count_ > 0 && !hermitian_) linalg::gesvd(rt, a.tiles(), found.values.tiles(), left, right);
    if (count_ > 0 && hermitian_) {
      left ? linalg::heev(rt, lower, a.tiles(), found.values.tiles(), *left)
           : linalg::heev(rt, lower, a.tiles(), found.values.tiles());
    }
    for (const linalg::matrix<T>* const each : {left, right}) {
      if (each) each->flush();
    }
    found.values.wait();
    facts_.seconds = clock.seconds();
    facts_.tasks = tasks_of(rt, a.cut().grid, before);
  }

  const file_job& job_;
  bool hermitian_;
  const file_layout& given_;
  const input_file& input_;
  const writers& outputs_;
  io::shape size_;
  /// Of values.
  std::size_t count_;
  summary facts_;
};

void decompose(const file_job& job, bool hermitian) {
  const options settings = runtime_options(job.use);
  input_file input;
  writers outputs;
  const operands given =
      open_on_rank_0([&] { return open_matrix(job, hermitian, input, outputs); });
  const summary facts =
      given.complex ? spectrum_run<std::complex<double>>(job, hermitian, given.a, input, outputs)
                          .run(settings)
                    : spectrum_run<double>(job, hermitian, given.a, input, outputs).run(settings);
  if (ranks::own() == 0)
    publish(facts, job.json, {outputs[0].get(), outputs[1].get(), outputs[2].get()});
}

} // namespace

void eig(const file_job& job) { decompose(job, true); }
void svd(const file_job& job) { decompose(job, false); }

} // namespace quiesce::cli
