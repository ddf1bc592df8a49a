#include "engine/cluster/traced_transport.hpp"

#include "engine/cluster/clock_sync.hpp"
#include "engine/cluster/peer_history.hpp"
#include "engine/trace/trace_spool.hpp"
#include "engine/trace/tracer.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <deque>
#include <optional>

namespace quiesce::detail {
namespace {

/// In microseconds. A rank with no events still sends a batch now and then, to follow the writer's
/// clock.
constexpr double batch_period = 1e5;
constexpr double idle_batch_period = 1e6;
constexpr std::size_t spool_limit = std::size_t{32} << 20;
/// Payloads that overlap get lanes of their own, up to so many in each direction.
constexpr std::size_t most_payload_lanes = 16;

/// Together these two bound what is on its way to the writer.
std::size_t batches_at_once(int ranks) noexcept {
  return static_cast<std::size_t>(std::max(64 / ranks, 1));
}
std::size_t batch_size_for(int ranks) noexcept {
  return std::clamp<std::size_t>(spool_limit / static_cast<std::size_t>(ranks), 16384, 1 << 20);
}

/// A packet is the engine's control messages, then annotations, then the size of the annotations.
enum class annotation : std::uint8_t {
  /// A batch of events for the writer.
  events,
  /// The writer's answer to a batch: its time.
  ack,
  /// A transfer's number, and a slice that made its data.
  origin,
  /// A payload's number, and the slice of its sending.
  departure,
};

void pack(packer& out, const trace_record& slice) {
  out(slice.lane, slice.runtime, slice.start, slice.end);
}

trace_record unpack_slice(unpacker& in) {
  trace_record slice;
  in(slice.lane, slice.runtime, slice.start, slice.end);
  return slice;
}

class traced_transport final : public transport {
public:
  /// The writer has a `file`, and the others a `spool`.
  traced_transport(std::unique_ptr<transport> inner, tracer& trace, int writer,
                   std::shared_ptr<trace_file> file, std::shared_ptr<trace_spool> spool)
      : inner_(std::move(inner)), trace_(trace), writer_(writer), file_(std::move(file)),
        spool_(std::move(spool)) {}

  int rank() const noexcept override { return inner_->rank(); }
  int ranks() const noexcept override { return inner_->ranks(); }
  bool takes_any_thread() const noexcept override { return inner_->takes_any_thread(); }
  bool takes_memory_of(device_kind kind) const noexcept override {
    return inner_->takes_memory_of(kind);
  }
  std::vector<std::pair<int, std::string>> allgather_on_node(const std::string& text) override {
    return inner_->allgather_on_node(text);
  }
  int allreduce_min(int value) override { return inner_->allreduce_min(value); }
  bool close() override { return inner_->close(); }
  void on_finalize(std::function<bool()> finish) override {
    inner_->on_finalize(std::move(finish));
  }

  void send(int to, std::vector<std::byte> bytes) override {
    auto own = annotations_.extract(to);
    const std::vector<std::byte> annotations = own ? own.mapped().take() : std::vector<std::byte>{};
    const std::size_t size = annotations.size();
    const std::span trailer = std::as_bytes(std::span(&size, 1));
    bytes.reserve(bytes.size() + size + trailer.size());
    std::ranges::copy(annotations, std::back_inserter(bytes));
    std::ranges::copy(trailer, std::back_inserter(bytes));
    inner_->send(to, std::move(bytes));
  }

  bool receive(packet& next) override {
    send_events(false);
    // With many ranks, batches could keep coming for ever, and the progress engine has other work.
    for (int i = 0; i < 16 && inner_->receive(next); ++i) {
      const std::span<const std::byte> all = next.bytes;
      std::size_t size = 0;
      unpacker{all.last(sizeof(size))}(size);
      for (unpacker in(all.last(size + sizeof(size)).first(size)); in.remaining() > 0;)
        read(next.from, in);
      next.bytes.resize(all.size() - size - sizeof(size));
      if (!next.bytes.empty()) return true;
    }
    return false;
  }

  void start_sending(int to, std::span<const std::byte> payload, void* token) override {
    in_flight_[token] = {{to, sent_[to]++}, payload.size(), trace_now(), next_owner_};
    inner_->start_sending(to, payload, token);
  }
  void start_receiving(int from, std::span<std::byte> payload, void* token) override {
    in_flight_[token] = {{from, received_[from]++}, payload.size(), trace_now(), std::nullopt};
    inner_->start_receiving(from, payload, token);
  }
  void poll(std::vector<void*>& finished) override {
    const std::size_t known = finished.size();
    inner_->poll(finished);
    for (void* const token : std::span(finished).subspan(known))
      finish(in_flight_.extract(token).mapped());
  }

  /// The writer goes on receiving until every rank is in the barrier, and no rank enters that
  /// before its last `ack`.
  bool test_final_barrier() override {
    if (!finalizing_) {
      if (!in_flight_.empty() || !unpaired_.empty()) return false;
      send_events(true);
      if (!unacked_.empty()) return false;
      if (spool_) spool_->close();
      finalizing_ = true;
    }
    return inner_->test_final_barrier();
  }

  void note_ready_to_send(const node& send, const transfer_tag& tag) {
    std::vector<trace_record> origins = trace_.sources_of(send);
    if (origins.empty()) { // No task made it, or none that ran.
      const double now = trace_now();
      origins.push_back(add_slice(ready_to_send_lanes_, "ready to send",
                                  fmt::format("ready to send to rank {}", tag.peer), now, ""));
    }
    for (const trace_record& each : origins) {
      packer& out = annotations_[tag.peer];
      out(annotation::origin, tag.number);
      pack(out, each);
    }
  }

  void note_match(node& task, const transfer_tag& tag) {
    const auto origins = origins_.extract({tag.peer, tag.number});
    if (trace_sources* const sources = record_of(task).sources; origins && sources)
      std::ranges::copy(origins.mapped(), std::back_inserter(sources->elsewhere));
  }

  void note_owner(int owner) noexcept { next_owner_ = owner; }

private:
  /// A peer, and a number among the transfers or the payloads from one rank to the other.
  using key = std::pair<int, std::uint64_t>;
  struct payload_in_flight {
    key tag;
    std::size_t bytes = 0;
    double start = 0;
    /// Only for one that is being sent.
    std::optional<int> owner;
  };
  struct lane {
    std::uint32_t number;
    double busy_until;
  };

  void send_events(bool everything) {
    while (spool_ && !finalizing_ && unacked_.size() < batches_at_once(ranks())) {
      const double quiet = trace_now() - batch_sent_at_;
      const std::string batch = spool_->take(!everything && quiet < batch_period);
      if (batch.empty() && (everything || quiet < idle_batch_period)) return;
      annotations_[writer_](annotation::events, batch);
      batch_sent_at_ = unacked_.emplace_back(trace_now());
      send(writer_, {});
    }
  }

  void read(int from, unpacker& in) {
    annotation kind{};
    in(kind);
    if (kind == annotation::events) {
      annotations_[from](annotation::ack, trace_now());
      send(from, {});
      std::string batch;
      in(batch);
      file_->append(batch);
    } else if (kind == annotation::ack) {
      double answered = 0;
      in(answered);
      spool_->correct_clock(unacked_.front(), answered);
      unacked_.pop_front();
    } else {
      std::uint64_t number = 0;
      in(number);
      const trace_record slice = unpack_slice(in);
      kind == annotation::origin ? origins_[{from, number}].push_back(slice)
                                 : join({from, number}, slice, true);
    }
  }

  void finish(const payload_in_flight& done) {
    const auto [peer, number] = done.tag;
    const std::string size = fmt::format(R"("bytes":{})", done.bytes);
    if (!done.owner) {
      const std::string name = fmt::format("receive from rank {}", peer);
      return join(done.tag, add_slice(receiving_lanes_, "receiving", name, done.start, size),
                  false);
    }
    const trace_record slice =
        add_slice(sending_lanes_, "sending",
                  fmt::format("{} to rank {}", done.owner == rank() ? "send" : "forward", peer),
                  done.start, fmt::format(R"({},"owner":{})", size, *done.owner));
    if (finalizing_) return;
    packer& out = annotations_[peer];
    out(annotation::departure, number);
    pack(out, slice);
    send(peer, {});
  }

  /// Draws a payload's arrow once both of its slices are known.
  void join(const key& tag, const trace_record& slice, bool is_departure) {
    const auto other = unpaired_.extract(tag);
    if (!other) return void(unpaired_.emplace(tag, slice));
    trace_.note_payload(is_departure ? slice : other.mapped(),
                        is_departure ? other.mapped() : slice);
  }

  /// The slice ends now. If every lane was busy at `start`, it starts when the first became free.
  trace_record add_slice(std::vector<lane>& lanes, std::string_view lane_name,
                         std::string_view name, double start, std::string_view arguments) {
    auto chosen =
        std::ranges::find_if(lanes, [start](lane each) { return each.busy_until <= start; });
    if (chosen == lanes.end() && lanes.size() < most_payload_lanes) {
      chosen = lanes.insert(
          chosen, {trace_.add_lane(fmt::format("{} {}", lane_name, lanes.size())), start});
    } else if (chosen == lanes.end()) {
      chosen = std::ranges::min_element(lanes, {}, &lane::busy_until);
    }
    start = std::max(start, chosen->busy_until);
    const double end = std::max(trace_now(), start + shortest_slice);
    chosen->busy_until = end + shortest_slice;
    return trace_.note_message(chosen->number, name, start, end, arguments);
  }

  const std::unique_ptr<transport> inner_;
  tracer& trace_;
  const int writer_;
  const std::shared_ptr<trace_file> file_;
  const std::shared_ptr<trace_spool> spool_;

  /// By rank: the annotations for the next packet.
  std::map<int, packer> annotations_;
  double batch_sent_at_ = trace_now();
  /// When the batches that have no `ack` yet were sent.
  std::deque<double> unacked_;
  bool finalizing_ = false;
  /// For each `ready_to_send` that has come and has not been matched with its task yet.
  std::map<key, std::vector<trace_record>> origins_;

  std::map<void*, payload_in_flight> in_flight_;
  /// By rank: payloads so far.
  std::map<int, std::uint64_t> sent_;
  std::map<int, std::uint64_t> received_;
  /// Incoming payloads for which only one of the two slices is known.
  std::map<key, trace_record> unpaired_;
  int next_owner_ = 0;
  std::vector<lane> sending_lanes_;
  std::vector<lane> receiving_lanes_;
  std::vector<lane> ready_to_send_lanes_;
};

} // namespace

std::unique_ptr<tracer> trace_cluster(std::unique_ptr<transport>& network, const std::string& path,
                                      std::string_view setting, location where) {
  const int rank = network->rank();
  const int ranks = network->ranks();
  const int writer = network->allreduce_min(path.empty() ? ranks : rank);
  if (writer == ranks) return nullptr;

  std::shared_ptr<trace_file> file;
  std::shared_ptr<trace_spool> spool;
  std::exception_ptr refusal;
  std::uint32_t first_number = 0;
  if (rank == writer) {
    try {
      file = trace_file::open(path, setting);
    } catch (const usage_error&) {
      refusal = std::current_exception();
    }
    first_number = trace_file::new_numbers(static_cast<std::uint32_t>(ranks) * tracer::numbers);
    answer_round_trips(*network, first_number);
  } else {
    spool = std::make_shared<trace_spool>(rank, make_round_trips(*network, writer, first_number),
                                          batch_size_for(ranks), spool_limit);
  }
  // This also keeps the engine's packets from being taken for part of a round trip.
  if (network->allreduce_min(refusal ? 0 : 1) == 0) {
    if (refusal) std::rethrow_exception(refusal);
    throw usage_error(fmt::format(
        "rank {} cannot write the file of the trace, and its own error says why", writer));
  }

  const std::uint32_t id = first_number + (static_cast<std::uint32_t>(rank) * tracer::numbers);
  if (file) file->add_runtime(id);
  auto trace = std::make_unique<tracer>(file ? std::shared_ptr<trace_sink>(file) : spool, id,
                                        fmt::format("rank {} ({})", rank, describe(where)));
  network = std::make_unique<traced_transport>(std::move(network), *trace, writer, std::move(file),
                                               std::move(spool));
  return trace;
}

void trace_ready_to_send(transport& network, const node& send, const transfer_tag& tag) {
  static_cast<traced_transport&>(network).note_ready_to_send(send, tag);
}

void trace_match(transport& network, node& task, const transfer_tag& tag) {
  static_cast<traced_transport&>(network).note_match(task, tag);
}

void trace_payload(transport& network, int owner) noexcept {
  static_cast<traced_transport&>(network).note_owner(owner);
}

} // namespace quiesce::detail
