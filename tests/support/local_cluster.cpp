#include "support/local_cluster.hpp"

#include <quiesce/detail/transport.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <thread>

namespace quiesce::testing {
namespace {

using detail::transport;
using clock = std::chrono::steady_clock;

class delayed_transport final : public transport {
public:
  delayed_transport(std::unique_ptr<transport> inner, std::uint64_t seed,
                    std::function<int()> unheard)
      : inner_(std::move(inner)), unheard_(std::move(unheard)),
        random_((seed * 1000) + static_cast<std::uint64_t>(inner_->rank())) {}

  int rank() const noexcept override { return inner_->rank(); }
  int ranks() const noexcept override { return inner_->ranks(); }
  std::vector<std::pair<int, std::string>> gather_on_node(const std::string& text) override {
    return inner_->gather_on_node(text);
  }
  int least(int value) override { return inner_->least(value); }
  void send(int to, std::vector<std::byte> bytes) override { inner_->send(to, std::move(bytes)); }
  bool receive(parcel& next) override {
    for (parcel arrived; inner_->receive(arrived);) {
      clock::time_point& last = last_due_[arrived.from];
      last = std::max(last, due());
      parcels_.emplace(last, std::exchange(arrived, {}));
    }
    const int unheard = unheard_ ? unheard_() : detail::no_rank;
    const auto first = std::ranges::find_if(
        parcels_, [unheard](const auto& each) { return each.second.from != unheard; });
    if (first == parcels_.end() || first->first > clock::now()) return false;
    next = std::move(parcels_.extract(first).mapped());
    return true;
  }
  void start_sending(int to, std::span<const std::byte> payload, void* token) override {
    inner_->start_sending(to, payload, token);
  }
  void start_receiving(int from, std::span<std::byte> payload, void* token) override {
    inner_->start_receiving(from, payload, token);
  }
  void poll(std::vector<void*>& finished) override {
    std::vector<void*> done;
    inner_->poll(done);
    for (void* const token : done) payloads_.emplace(due(), token);
    while (!payloads_.empty() && payloads_.begin()->first <= clock::now()) {
      finished.push_back(payloads_.extract(payloads_.begin()).mapped());
    }
  }
  bool all_leaving() override { return inner_->all_leaving(); }
  bool close() override { return inner_->close(); }
  void on_ending(std::function<bool()> finish) override { inner_->on_ending(std::move(finish)); }

private:
  /// Mostly at once, and now and then much later than all else.
  clock::time_point due() {
    const std::uint64_t most = random_() % 64 == 0 ? 3000 : random_() % 4 == 0 ? 200 : 1;
    return clock::now() + std::chrono::microseconds(random_() % most);
  }

  std::unique_ptr<transport> inner_;
  std::function<int()> unheard_;
  std::mt19937_64 random_;
  std::map<int, clock::time_point> last_due_;
  std::multimap<clock::time_point, parcel> parcels_;
  std::multimap<clock::time_point, void*> payloads_;
};

/// What the runtimes with one number share.
struct wires {
  struct line {
    std::deque<std::pair<std::span<const std::byte>, void*>> sent;
    std::deque<std::pair<std::span<std::byte>, void*>> wanted;
  };

  std::mutex mutex;
  std::map<int, std::deque<transport::parcel>> parcels;
  std::map<std::pair<int, int>, line> lines;
  std::map<int, std::vector<void*>> finished;
  /// By call of `least`.
  std::map<int, std::vector<int>> values;
  std::condition_variable value_added;
  std::atomic<int> leaving{0};
};

class local_transport final : public transport {
public:
  local_transport(std::shared_ptr<wires> shared, int rank, int ranks)
      : wires_(std::move(shared)), rank_(rank), ranks_(ranks) {}

  int rank() const noexcept override { return rank_; }
  int ranks() const noexcept override { return ranks_; }
  std::vector<std::pair<int, std::string>> gather_on_node(const std::string& text) override {
    return {{rank_, text}};
  }
  int least(int value) override {
    std::unique_lock lock(wires_->mutex);
    std::vector<int>& all = wires_->values[calls_++];
    all.push_back(value);
    wires_->value_added.notify_all();
    wires_->value_added.wait(lock, [&] { return std::ssize(all) == ranks_; });
    return std::ranges::min(all);
  }
  void send(int to, std::vector<std::byte> bytes) override {
    const std::lock_guard lock(wires_->mutex);
    wires_->parcels[to].push_back({rank_, std::move(bytes)});
  }
  bool receive(parcel& next) override {
    const std::lock_guard lock(wires_->mutex);
    std::deque<parcel>& own = wires_->parcels[rank_];
    if (own.empty()) return false;
    next = std::move(own.front());
    own.pop_front();
    return true;
  }
  void start_sending(int to, std::span<const std::byte> payload, void* token) override {
    const std::lock_guard lock(wires_->mutex);
    wires_->lines[{rank_, to}].sent.emplace_back(payload, token);
    meet(rank_, to);
  }
  void start_receiving(int from, std::span<std::byte> payload, void* token) override {
    const std::lock_guard lock(wires_->mutex);
    wires_->lines[{from, rank_}].wanted.emplace_back(payload, token);
    meet(from, rank_);
  }
  void poll(std::vector<void*>& finished) override {
    const std::lock_guard lock(wires_->mutex);
    std::ranges::copy(std::exchange(wires_->finished[rank_], {}), std::back_inserter(finished));
  }
  bool all_leaving() override {
    if (!std::exchange(leaving_, true)) ++wires_->leaving;
    return wires_->leaving == ranks_;
  }
  bool close() override { return true; }
  void on_ending(std::function<bool()>) override {}

private:
  void meet(int from, int to) {
    auto& [sent, wanted] = wires_->lines[{from, to}];
    if (sent.empty() || wanted.empty()) return;
    if (sent.front().first.size() != wanted.front().first.size())
      throw std::length_error("a payload has the wrong size");
    std::ranges::copy(sent.front().first, wanted.front().first.begin());
    wires_->finished[from].push_back(sent.front().second);
    wires_->finished[to].push_back(wanted.front().second);
    sent.pop_front();
    wanted.pop_front();
  }

  std::shared_ptr<wires> wires_;
  int rank_;
  int ranks_;
  int calls_ = 0;
  bool leaving_ = false;
};

} // namespace

cluster with_delays(const cluster& inner, std::uint64_t seed, const std::function<int()>& unheard) {
  if (seed == 0 && !unheard) return inner;
  return detail::internals::make<cluster>(
      [connect = detail::internals::state(inner), seed, unheard] {
        std::unique_ptr<transport> network = connect();
        if (network)
          network = std::make_unique<delayed_transport>(std::move(network), seed, unheard);
        return network;
      });
}

void run_local_cluster(int ranks, std::uint64_t seed,
                       const std::function<void(const cluster&)>& program) {
  std::mutex mutex;
  std::map<int, std::shared_ptr<wires>> by_runtime;
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(ranks));
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      int runtimes = 0;
      const auto connect = [&]() -> std::unique_ptr<transport> {
        if (ranks == 1) return nullptr;
        const std::lock_guard lock(mutex);
        std::shared_ptr<wires>& shared = by_runtime[runtimes++];
        if (!shared) shared = std::make_shared<wires>();
        return std::make_unique<local_transport>(shared, rank, ranks);
      };
      program(with_delays(detail::internals::make<cluster>(connect), seed));
    });
  }
}

} // namespace quiesce::testing
