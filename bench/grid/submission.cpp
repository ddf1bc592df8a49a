// What it costs one rank to submit a routine, on grids that do not exist. The problem is the same
// for every grid. The figure is the processor time of the submitting thread.
#include "compare.hpp"
#include "rows.hpp"

#include <quiesce/detail/transport.hpp>
#include <quiesce/linalg.hpp>

#include <fmt/format.h>

#include <atomic>
#include <ctime>

namespace quiesce::bench {
namespace {

namespace la = linalg;

/// One rank of many, none of which ever answers. Setting `over` fails the connection.
class lone_rank final : public detail::transport {
public:
  lone_rank(int ranks, const std::atomic<bool>& over) : ranks_(ranks), over_(over) {}

  // A rank on the grid's diagonal, as the last one is, has the most to do.
  int rank() const noexcept override { return ranks_ - 1; }
  int ranks() const noexcept override { return ranks_; }
  bool takes_any_thread() const noexcept override { return true; }
  std::vector<std::pair<int, std::string>> allgather_on_node(const std::string& text) override {
    return {{rank(), text}};
  }
  int allreduce_min(int value) override { return value; }
  void send(int /*to*/, std::vector<std::byte> /*bytes*/) override {}
  bool receive(packet& /*next*/) override {
    if (over_) throw std::runtime_error("the measurement is over");
    return false;
  }
  void start_sending(int /*to*/, std::span<const std::byte> /*payload*/, void* /*token*/) override {
  }
  void start_receiving(int /*from*/, std::span<std::byte> /*payload*/, void* /*token*/) override {}
  void poll(std::vector<void*>& /*finished*/) override {}
  bool test_final_barrier() override { return true; }
  bool close() override { return true; }
  void on_finalize(std::function<bool()> /*finish*/) override {}

private:
  int ranks_;
  const std::atomic<bool>& over_;
};

double thread_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (1e3 * static_cast<double>(now.tv_sec)) + (1e-6 * static_cast<double>(now.tv_nsec));
}

using operands = std::array<la::matrix<double>, 3>;
using routine = std::function<void(runtime&, operands&)>;

/// Without a routine, the time to make and fill the three matrices.
double milliseconds_on(int ranks, std::size_t tiles, const routine& submit) {
  std::atomic<bool> over{false};
  options settings{.threads = 1,
                   .devices = "cpu",
                   .backlog = std::size_t{1} << 30,
                   .report = [](std::string_view) {}};
  if (ranks > 1) {
    settings.cluster =
        detail::internals::make<cluster>([&] { return std::make_unique<lone_rank>(ranks, over); });
  }
  runtime rt(settings);
  const la::grid grid(rt, la::machine{}, la::automatic_rows);
  operands all;
  double start = thread_milliseconds();
  for (la::matrix<double>& each : all) {
    each = {rt, grid, tiles, tiles, 1};
    la::generate(rt, [](std::size_t i, std::size_t j) { return i == j ? 1 : 0; }, each);
  }
  if (submit) {
    start = thread_milliseconds();
    submit(rt, all);
  }
  const double taken = thread_milliseconds() - start;
  over = true;
  return taken;
}

} // namespace

void submission(const settings& given) {
  constexpr auto lower = la::triangle::lower;
  constexpr auto none = la::op::none;
  const std::vector<std::pair<const char*, routine>> routines{
      {"set-up", {}},
      {"gemm", [](runtime& rt, operands& m) { la::gemm(rt, none, none, 1, m[0], m[1], 1, m[2]); }},
      {"syrk", [](runtime& rt, operands& m) { la::syrk(rt, lower, none, 1, m[0], 1, m[1]); }},
      {"trsm",
       [](runtime& rt, operands& m) {
         la::trsm(rt, la::side::left, lower, none, la::diagonal::non_unit, 1, m[0], m[1]);
       }},
      {"potrf", [](runtime& rt, operands& m) { la::potrf(rt, lower, m[0]); }},
      {"copy", [](runtime& rt, operands& m) { la::copy(rt, m[0], m[1]); }},
      {"norm", [](runtime& rt, operands& m) { (void)la::norm(rt, la::norm_kind::one, m[0]); }}};
  const std::size_t tiles = given.n.value_or(128);
  fmt::print("submission on one rank, {0} x {0} tiles (ms, median of {1})\n  {2:>6}", tiles,
             given.rounds, "ranks");
  for (const auto& [name, submit] : routines) fmt::print("{:>10}", name);
  for (const int ranks : {1, 4, 16, 64, 256, 1024, 4096}) {
    fmt::print("\n  {:>6}", ranks);
    for (const auto& [name, submit] : routines) {
      std::vector<double> samples(given.rounds);
      for (double& each : samples) each = milliseconds_on(ranks, tiles, submit);
      fmt::print("{:>10.3f}", median(samples));
      std::fflush(stdout);
    }
  }
  fmt::print("\n");
}

} // namespace quiesce::bench
