#include "tools/cli/solve/solve.hpp"

#include "tools/cli/matrices/flops.hpp"
#include "tools/cli/matrices/operand.hpp"
#include "tools/cli/ranks/settings.hpp"
#include "tools/cli/solve/accuracy.hpp"
#include "tools/cli/solve/inputs.hpp"
#include "tools/cli/solve/methods.hpp"
#include "tools/cli/solve/rescaling.hpp"
#include "tools/cli/terminal/stopwatch.hpp"

namespace quiesce::cli {
namespace {

/// If LU's elements grow by more than this, about as many digits are lost. Random matrices of any
/// order that fits in memory stay below it.
constexpr double most_growth = 1e5;
constexpr const char* instability = "LU is unstable on this matrix; try --method qr";
constexpr int few_digits = 5;
constexpr int most_rescalings = 4;
/// A singular matrix comes near the limit in any scaling, and by chance may pass it in one. So
/// after one failure, the condition number has to be lower by this factor.
constexpr double margin_after_failure = 100;

template <class T> dense<T> times_ones(const dense<T>& a) {
  dense<T> b({a.shape().rows, 1, true});
  const matrix_view<const T> view = a.view();
  for (std::size_t j = 0; j < view.columns() && view.rows() > 0; ++j) {
    for (std::size_t i = 0; i < view.rows(); ++i) b.elements()[i] += view(i, j);
  }
  require_finite(b, "A times a vector of ones");
  return b;
}

template <class T> class solve_run {
public:
  solve_run(const file_job& job, const operand_shapes& sizes, const files& opened)
      : job_(job), sizes_(sizes), opened_(opened),
        x_size_{sizes.a.columns, sizes.b.columns, sizes.b.vector},
        name_(opened.a ? opened.a->name() : job.a) {}

  void run(const options& settings) {
    if (ranks::own() == 0) describe_and_require_memory();
    root_matrix<T> a(sizes_.a, load<T>(opened_.a.get(), sizes_.a, opened_.a_read, "A"));
    root_matrix<T> b(sizes_.b, job_.b ? load<T>(opened_.b.get(), sizes_.b, opened_.b_read, "B")
                                      : times_ones(a.memory));
    require_same_operands(job_, opened_);
    if (ranks::own() == 0) choose_and_scale(a, b);
    how_ = from_rank_0(how_);
    root_matrix<T> x = compute(settings, a, std::move(b));
    if (ranks::own() == 0) conclude(x);
  }

private:
  bool is_square() const { return sizes_.a.rows == sizes_.a.columns; }
  const char* deficiency() const { return is_square() ? "singular" : "rank-deficient"; }

  void describe_and_require_memory() {
    facts_.problem = fmt::format("A = {}, B = {}", describe(*opened_.a),
                                 opened_.b ? describe(*opened_.b) : "A times a vector of ones");
    require_memory_to_solve(job_, sizes_, opened_, sizeof(T));
  }

  void choose_and_scale(root_matrix<T>& a, root_matrix<T>& b) {
    const stage doing("scaling");
    how_ = is_square() ? job_.how : method::qr;
    auto scaled = scaled_by::largest_elements;
    if (how_ == method::automatic || how_ == method::cholesky) {
      const symmetry found = symmetry_of(std::as_const(a.memory).view());
      if (how_ == method::cholesky && found.counterexample) {
        throw io::error("{}: the matrix is not {}, as --method cholesky needs: {}", name_,
                        opened_.a->is_complex() ? "Hermitian" : "symmetric", *found.counterexample);
      }
      if (how_ == method::automatic) how_ = found.may_be_definite ? method::cholesky : method::lu;
      if (how_ == method::cholesky)
        scaled = found.may_be_definite ? scaled_by::diagonal : scaled_by::nothing;
    }
    if (sizes_.a.size() == 0) return;
    scales_ = equilibrate(a.memory.view(), scaled);
    for (std::size_t j = 0; j < b.columns_here(); ++j)
      exponents_.push_back(scale_right_side(b.column(j), scales_));
  }

  /// Of the present method, for real elements.
  double flops_with(std::size_t right_sides) const { return flops_of(how_, sizes_.a, right_sides); }
  static gauge gauge_of(const runtime& rt, double real_flops) {
    return flops_gauge(rt, real_flops * flops::factor(io::is_complex<T>));
  }

  void factorise(const runtime& rt, linear_system<T>& s) {
    const auto attempt = [&](method how) {
      how_ = how;
      const stage factorising(fmt::format("factorising ({})", name_of(how)),
                              gauge_of(rt, flops_with(0)));
      s.factorise(how);
    };
    const bool may_switch = job_.how == method::automatic;
    try {
      if (how_ != method::lu) return attempt(how_);
    } catch (const linalg::not_positive_definite& failure) {
      if (!may_switch) {
        throw io::error("{}: the matrix is not positive definite: Cholesky fails at column {}, so "
                        "it is indefinite or singular",
                        name_, failure.column());
      }
    }
    try {
      attempt(method::lu);
    } catch (const linalg::singular_matrix&) {
      // Elements that have grown may round to a zero pivot.
      if (s.largest_in_u() <= most_growth) throw;
      if (!may_switch) throw io::error("{}: {}", name_, instability);
    }
    if (s.largest_in_u() <= most_growth) return;
    unstable_ = !may_switch;
    if (may_switch) attempt(method::qr);
  }

  /// Factorises, solves, and estimates the condition.
  root_matrix<T> solve_with(runtime& rt, const linalg::grid& grid, linear_system<T>& s,
                            const root_matrix<T>& b, const stopwatch& clock) {
    factorise(rt, s);
    std::optional<stage> doing(std::in_place, "solving",
                               gauge_of(rt, flops_with(sizes_.b.columns) - flops_with(0)));
    root_matrix<T> y = s.solve(linalg::op::none, b);
    if (rescalings_ > 0) refine(s, b, y);
    facts_.seconds = clock.seconds();
    facts_.tasks = tasks_of(rt, grid);
    doing.emplace("checking");
    condition_ = estimate_condition(s, scales_);
    least_condition_ = std::min(least_condition_, condition_.of_s);
    singular_ = is_singular(sizes_.a, condition_.of_s * (has_failed_ ? margin_after_failure : 1));
    return y;
  }

  /// Factors with which another attempt may do better. Only rank 0 gets them.
  std::optional<scaling> next_scaling(runtime& rt, linear_system<T>& s, const root_matrix<T>& a,
                                      const root_matrix<T>& b) {
    if (!is_square() || how_ == method::cholesky || rescalings_ == most_rescalings ||
        !from_rank_0(rt, singular_ || rescalings_ > 0 || condition_.of_s > modest_condition))
      return {};
    const stage doing("scaling");
    has_failed_ = has_failed_ || singular_;
    if (s.try_lu()) {
      if (auto found = better_scaling(s, a, b, scales_)) return found;
    }
    if (ranks::own() != 0 || !singular_ || std::exchange(tried_rows_as_given_, true)) return {};
    return rows_as_given(a.memory.view(), scales_);
  }

  void rescale(const scaling& by, root_matrix<T>& a, root_matrix<T>& b) {
    apply_scaling(by, a.memory.view());
    for (std::size_t j = 0; j < b.columns_here(); ++j)
      exponents_[j] += scale_right_side(b.column(j), by);
    std::ranges::transform(scales_.rows, by.rows, scales_.rows.begin(), std::multiplies{});
    std::ranges::transform(scales_.columns, by.columns, scales_.columns.begin(), std::multiplies{});
  }

  /// Gives the solution of the scaled system.
  root_matrix<T> compute(const options& settings, root_matrix<T>& a, root_matrix<T> b) try {
    runtime rt(settings);
    const linalg::grid grid(rt, job_.use.grid_rows);
    // An empty operand may still be too long to cut into tiles.
    if (sizes_.a.size() == 0) {
      facts_.tasks = tasks_of(rt, grid);
      facts_.quality = accuracy();
      if (sizes_.a.rows > 0) facts_.quality->misfit = length_of(b.memory.elements()) > 0 ? 1 : 0;
      return root_matrix<T>(x_size_);
    }
    const stopwatch clock;
    for (;; ++rescalings_) {
      std::optional<linear_system<T>> s(std::in_place, rt, grid, a, job_.tile);
      std::optional<root_matrix<T>> y;
      std::exception_ptr refusal;
      try {
        y = solve_with(rt, grid, *s, b, clock);
      } catch (const linalg::singular_matrix&) {
        refusal = std::current_exception();
        singular_ = true;
      }
      const std::optional<scaling> next = next_scaling(rt, *s, a, b);
      if (!from_rank_0(rt, next.has_value())) {
        if (!y) std::rethrow_exception(refusal);
        const stage doing("checking");
        facts_.quality = judge(*s, scales_, condition_, *y, std::move(b));
        return std::move(*y);
      }
      s.reset(); // It has borrowed A.
      if (next) rescale(*next, a, b);
      how_ = job_.how == method::qr ? method::qr : method::lu;
      unstable_ = false;
    }
  } catch (const linalg::singular_matrix& failure) {
    const char* const line = sizes_.a.rows < sizes_.a.columns ? "row" : "column";
    throw io::error("{}: the matrix is {}: {} {} is zero, or a combination of those before it",
                    name_, deficiency(), line, failure.column());
  }

  void name_method() {
    facts_.method_name = name_of(how_);
    facts_.method = title_of(how_, sizes_.a);
    facts_.flops = flops_with(sizes_.b.columns);
  }

  std::string cause_of_loss(const accuracy& quality) const {
    if (unstable_) return instability;
    if (quality.misfit > 0.999) return "B is nearly orthogonal to A's columns, so X is nearly zero";
    return fmt::format("the {} is ill-conditioned (the condition number is about {:.1e})",
                       quality.misfit > 0 ? "least-squares problem" : "matrix", quality.condition);
  }

  void conclude(root_matrix<T>& x) {
    accuracy& quality = *facts_.quality;
    if (singular_) {
      if (unstable_) throw io::error("{}: {}", name_, instability);
      throw io::error("{}: the matrix is {} to working precision: its condition number is {}",
                      name_, deficiency(),
                      std::isfinite(least_condition_)
                          ? fmt::format("at least {:.1e}, even after scaling", least_condition_)
                          : "infinite");
    }
    for (std::size_t j = 0; j < exponents_.size(); ++j) {
      if (!unscale_solution(x.column(j), scales_, exponents_[j]))
        throw io::error("the solution underflows double precision; scale the input");
    }
    require_finite(x.memory, "the solution");
    if (!std::isfinite(quality.residual))
      throw io::error("the residual is not finite: it overflows double precision; scale the input");
    if (quality.digits < few_digits) {
      facts_.warning = fmt::format("few digits of the solution can be trusted, perhaps only {}: {}",
                                   quality.digits, cause_of_loss(quality));
    }
    name_method();
    facts_.complex = io::is_complex<T>;
    facts_.result = x_size_;
    if (opened_.output) write_result(*opened_.output, x_size_, x.memory);
    publish(facts_, job_.json, opened_.output.get());
  }

  const file_job& job_;
  const operand_shapes& sizes_;
  const files& opened_;
  io::shape x_size_;
  std::string name_;
  /// The one that is being tried. Every rank has the same.
  method how_ = method::automatic;
  bool unstable_ = false;
  int rescalings_ = 0;

  // Only rank 0 knows the rest.
  scaling scales_;
  std::vector<int> exponents_;
  conditioning condition_;
  /// Whether the last attempt found the matrix singular, and whether an earlier one did.
  bool singular_ = false;
  bool has_failed_ = false;
  double least_condition_ = std::numeric_limits<double>::infinity();
  bool tried_rows_as_given_ = false;
  summary facts_;
};

} // namespace

void solve(const file_job& job) {
  const options settings = runtime_options(job.use);
  files opened;
  const operand_shapes sizes =
      from_rank_0(ranks::own() == 0 ? open_system(job, opened) : operand_shapes{});
  if (sizes.complex) {
    solve_run<std::complex<double>>(job, sizes, opened).run(settings);
  } else {
    solve_run<double>(job, sizes, opened).run(settings);
  }
}

} // namespace quiesce::cli
