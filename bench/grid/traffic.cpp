// Counts what the busiest rank sends and receives, on grids whose ranks are all runtimes of this
// process. They run the real tasks and the real protocol, on small tiles. One thread moves all
// their messages.
#include "rows.hpp"

#include <quiesce/detail/transport.hpp>
#include <quiesce/linalg.hpp>

#include <fmt/format.h>
#include <sys/prctl.h>

#include <cmath>
#include <deque>
#include <map>
#include <random>

namespace quiesce::bench {
namespace {

namespace la = linalg;

constexpr std::size_t tile = 16;

struct counts {
  std::size_t bytes_in = 0;
  std::size_t bytes_out = 0;
  /// Both of these count the two directions.
  std::size_t payloads = 0;
  std::size_t packets = 0;
};

struct network {
  struct mailbox {
    std::deque<detail::transport::packet> packets;
    std::vector<void*> finished;
    counts counted;
  };
  struct link {
    std::deque<std::pair<std::span<const std::byte>, void*>> sends;
    std::deque<std::pair<std::span<std::byte>, void*>> receives;
  };

  mailbox& at(int rank) { return mailboxes[static_cast<std::size_t>(rank)]; }

  void match(int from, int to) {
    const auto entry = links.find({from, to});
    auto& [sends, receives] = entry->second;
    if (sends.empty() || receives.empty()) return;
    const std::span<const std::byte> bytes = sends.front().first;
    std::ranges::copy(bytes, receives.front().first.begin());
    at(from).finished.push_back(sends.front().second);
    at(to).finished.push_back(receives.front().second);
    at(from).counted.bytes_out += bytes.size();
    at(to).counted.bytes_in += bytes.size();
    for (const int end : {from, to}) ++at(end).counted.payloads;
    sends.pop_front();
    receives.pop_front();
    if (sends.empty() && receives.empty()) links.erase(entry);
  }

  std::vector<mailbox> mailboxes;
  std::map<std::pair<int, int>, link> links;
  /// One thread cannot end the runtimes together, so their connection fails instead.
  bool is_cut = false;
};

class simulated_rank final : public detail::transport {
public:
  simulated_rank(network& all, int rank) : all_(all), rank_(rank) {}

  int rank() const noexcept override { return rank_; }
  int ranks() const noexcept override { return static_cast<int>(all_.mailboxes.size()); }
  bool takes_any_thread() const noexcept override { return false; }
  std::vector<std::pair<int, std::string>> allgather_on_node(const std::string& text) override {
    return {{rank_, text}};
  }
  int allreduce_min(int value) override { return value; }
  void send(int to, std::vector<std::byte> bytes) override {
    for (const int end : {rank_, to}) ++all_.at(end).counted.packets;
    all_.at(to).packets.push_back({rank_, std::move(bytes)});
  }
  bool receive(packet& next) override {
    if (all_.is_cut) throw std::runtime_error("the count is over");
    std::deque<packet>& packets = all_.at(rank_).packets;
    if (packets.empty()) return false;
    next = std::move(packets.front());
    packets.pop_front();
    return true;
  }
  void start_sending(int to, std::span<const std::byte> payload, void* token) override {
    all_.links[{rank_, to}].sends.emplace_back(payload, token);
    all_.match(rank_, to);
  }
  void start_receiving(int from, std::span<std::byte> payload, void* token) override {
    all_.links[{from, rank_}].receives.emplace_back(payload, token);
    all_.match(from, rank_);
  }
  void poll(std::vector<void*>& finished) override { finished.swap(all_.at(rank_).finished); }
  bool test_final_barrier() override { return true; }
  bool close() override { return true; }
  void on_finalize(std::function<bool()> /*finish*/) override {}

private:
  network& all_;
  int rank_;
};

struct rank_state {
  rank_state(network& all, int rank)
      : rt({.threads = 1,
            .devices = "cpu",
            .cluster = detail::internals::make<cluster>(
                [&all, rank] { return std::make_unique<simulated_rank>(all, rank); }),
            .backlog = std::size_t{1} << 30,
            .report = [](std::string_view) {}}),
        grid(rt, la::machine{}, la::automatic_rows) {}

  /// Its elements are random, but for `on_diagonal`.
  la::matrix<double>& add_matrix(std::size_t n, double on_diagonal = 0) {
    la::matrix<double>& a = matrices.emplace_back(rt, grid, n, n, tile);
    const auto set = [=](matrix_view<double> block, std::size_t top, std::size_t left) {
      std::mt19937 random(static_cast<unsigned>(top + (left * n)));
      for (std::size_t j = 0; j < block.columns(); ++j) {
        for (std::size_t i = 0; i < block.rows(); ++i)
          block(i, j) =
              std::generate_canonical<double, 32>(random) + (top + i == left + j ? on_diagonal : 0);
      }
    };
    la::generate_tiles<double>(rt, set, a);
    return a;
  }

  runtime rt;
  la::grid grid;
  std::deque<la::matrix<double>> matrices;
  la::pivots pivots;
  event done;
};

using routine = std::function<event(rank_state&, std::size_t)>;

/// The most of any rank.
counts count_on(int ranks, std::size_t n, const routine& submit) {
  network all;
  all.mailboxes.resize(static_cast<std::size_t>(ranks));
  std::deque<rank_state> states;
  for (int rank = 0; rank < ranks; ++rank) states.emplace_back(all, rank);
  for (rank_state& each : states) each.done = submit(each, n);
  for (const rank_state& each : states) each.done.wait();
  all.is_cut = true;
  counts most;
  for (const network::mailbox& each : all.mailboxes) {
    for (const auto field :
         {&counts::bytes_in, &counts::bytes_out, &counts::payloads, &counts::packets})
      most.*field = std::max(most.*field, each.counted.*field);
  }
  return most;
}

} // namespace

void traffic(const settings& given) {
  const std::vector<std::pair<const char*, routine>> routines{
      {"gemm",
       [](rank_state& on, std::size_t n) {
         const la::matrix<double>& a = on.add_matrix(n);
         const la::matrix<double>& b = on.add_matrix(n);
         return la::gemm(on.rt, la::op::none, la::op::none, 1, a, b, 1, on.add_matrix(n));
       }},
      {"potrf",
       [](rank_state& on, std::size_t n) {
         return la::potrf(on.rt, la::triangle::lower, on.add_matrix(n, static_cast<double>(n)));
       }},
      {"getrf", [](rank_state& on, std::size_t n) {
         return la::getrf(on.rt, on.add_matrix(n), on.pivots);
       }}};
  // Linux 6.17 and later size a process's table of futexes for its cores, and here thousands of
  // threads sleep. These are PR_FUTEX_HASH and PR_FUTEX_HASH_SET_SLOTS, which older headers lack.
  prctl(78, 1, 1 << 16, 0, 0);
  const std::size_t tiles = given.n.value_or(64);
  const std::size_t n = tiles * tile;
  fmt::print(
      "counts on the busiest rank, {0} x {0} tiles; elements in units of n^2 / sqrt(ranks)\n",
      tiles);
  fmt::print("  {:>7}{:>7}{:>13}{:>14}{:>10}{:>10}\n", "routine", "ranks", "elements in",
             "elements out", "payloads", "packets");
  for (const auto& [name, submit] : routines) {
    for (int ranks = 4; ranks <= given.cores.value_or(4096); ranks *= 4) {
      const counts most = count_on(ranks, n, submit);
      const double unit = static_cast<double>(n * n * sizeof(double)) / std::sqrt(ranks);
      fmt::print("  {:>7}{:>7}{:>13.2f}{:>14.2f}{:>10}{:>10}\n", name, ranks,
                 static_cast<double>(most.bytes_in) / unit,
                 static_cast<double>(most.bytes_out) / unit, most.payloads, most.packets);
      std::fflush(stdout);
    }
  }
}

} // namespace quiesce::bench
