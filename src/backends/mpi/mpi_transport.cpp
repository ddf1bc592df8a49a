// The transport over MPI. It uses a communicator of its own, and two tags.
//
// An error of MPI's ends the job, since nothing can be relied on afterwards.
#include "backends/mpi/lifetime.hpp"

#include <quiesce/detail/transport.hpp>
#include <quiesce/mpi.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>

// An extension that Open MPI and MPICH share. Other libraries, and older versions, lack it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] int MPIX_Query_cuda_support();

namespace quiesce::mpi {
namespace {

constexpr int packet_tag = 0;
constexpr int payload_tag = 1;
/// Packets go in fragments that are small enough for MPI to send eagerly. Each ends with a byte
/// that says whether more follow.
constexpr std::size_t fragment_size = 3968;

/// A payload goes as several messages. Through a buffer in shared memory, each message moves only a
/// few fragments between two polls; and MPI counts in `int`.
std::size_t chunk_size_for(std::size_t payload) noexcept {
  return std::clamp((payload + 15) / 16, std::size_t{128} << 10, std::size_t{256} << 20);
}

bool is_done(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE) noexcept {
  int done = 0;
  MPI_Test(&request, &done, status);
  return done != 0;
}

class mpi_transport final : public detail::transport {
public:
  mpi_transport(MPI_Comm parent, bool takes_any_thread) : takes_any_thread_(takes_any_thread) {
    MPI_Comm_dup(parent, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &ranks_);
    fragments_sent_.resize(static_cast<std::size_t>(ranks_));
  }
  ~mpi_transport() override { cancel_at_finalize(this); }

  int rank() const noexcept override { return rank_; }
  int ranks() const noexcept override { return ranks_; }
  bool takes_any_thread() const noexcept override { return takes_any_thread_; }
  bool takes_memory_of(device_kind kind) const noexcept override {
    return kind == device_kind::cuda && MPIX_Query_cuda_support != nullptr &&
           MPIX_Query_cuda_support() != 0;
  }

  std::vector<std::pair<int, std::string>> allgather_on_node(const std::string& text) override {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    int count = 0;
    MPI_Comm_size(node, &count);
    const std::array own{rank_, static_cast<int>(text.size())};
    std::vector<std::array<int, 2>> headers(static_cast<std::size_t>(count));
    MPI_Allgather(own.data(), 2, MPI_INT, headers.data(), 2, MPI_INT, node);
    const int longest =
        std::ranges::max(headers, {}, [](const auto& header) { return header[1]; })[1];
    std::string padded = text;
    padded.resize(static_cast<std::size_t>(longest));
    std::string all(padded.size() * headers.size(), '\0');
    MPI_Allgather(padded.data(), longest, MPI_CHAR, all.data(), longest, MPI_CHAR, node);
    MPI_Comm_free(&node);
    std::vector<std::pair<int, std::string>> texts;
    texts.reserve(headers.size());
    for (const auto& [rank, size] : headers) {
      texts.emplace_back(rank,
                         all.substr(texts.size() * padded.size(), static_cast<std::size_t>(size)));
    }
    return texts;
  }

  int allreduce_min(int value) override {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, communicator_);
    return value;
  }

  void send(int to, std::vector<std::byte> bytes) override {
    std::span<const std::byte> rest = bytes;
    for (; rest.size() > fragment_size; rest = rest.subspan(fragment_size)) {
      send_fragment(to, {rest.begin(), rest.begin() + fragment_size}, true);
    }
    bytes.erase(bytes.begin(), bytes.end() - std::ssize(rest));
    send_fragment(to, std::move(bytes), false);
  }

  bool receive(packet& next) override {
    for (MPI_Status status;;) {
      if (receive_request_ == MPI_REQUEST_NULL) {
        MPI_Irecv(fragment_.data(), fragment_size + 1, MPI_BYTE, MPI_ANY_SOURCE, packet_tag,
                  communicator_, &receive_request_);
      }
      if (!is_done(receive_request_, &status)) return false;
      ++fragments_received_;
      int size = 0;
      MPI_Get_count(&status, MPI_BYTE, &size);
      const auto end = fragment_.begin() + size - 1;
      const auto begun = partial_.extract(status.MPI_SOURCE);
      next.from = status.MPI_SOURCE;
      begun ? next.bytes.swap(begun.mapped()) : next.bytes.clear();
      next.bytes.insert(next.bytes.end(), fragment_.begin(), end);
      if (*end == std::byte{0}) return true;
      partial_[next.from].swap(next.bytes);
    }
  }

  void start_sending(int to, std::span<const std::byte> payload, void* token) override {
    for_each_chunk(payload, token, [&](const std::byte* first, int size, MPI_Request* request) {
      MPI_Isend(first, size, MPI_BYTE, to, payload_tag, communicator_, request);
    });
  }
  void start_receiving(int from, std::span<std::byte> payload, void* token) override {
    for_each_chunk(payload, token, [&](std::byte* first, int size, MPI_Request* request) {
      MPI_Irecv(first, size, MPI_BYTE, from, payload_tag, communicator_, request);
    });
  }

  void poll(std::vector<void*>& finished) override {
    free_sent_fragments();
    if (chunks_.empty()) return;
    std::vector<int> indices(chunks_.size());
    int count = 0;
    MPI_Testsome(static_cast<int>(chunks_.size()), chunks_.data(), &count, indices.data(),
                 MPI_STATUSES_IGNORE);
    if (count <= 0) return;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < chunks_.size(); ++i) {
      if (chunks_[i] != MPI_REQUEST_NULL) {
        chunks_[kept] = chunks_[i];
        tokens_[kept++] = tokens_[i];
      } else if (--chunks_left_[tokens_[i]] == 0) {
        chunks_left_.erase(tokens_[i]);
        finished.push_back(tokens_[i]);
      }
    }
    chunks_.resize(kept);
    tokens_.resize(kept);
  }

  bool test_final_barrier() override {
    if (!std::exchange(in_final_barrier_, true)) MPI_Ibarrier(communicator_, &collective_);
    return is_done(collective_);
  }

  // A message that nobody received could turn up in the next communicator that gets this one's
  // context ID.
  bool close() override {
    if (!std::exchange(closing_, true)) {
      MPI_Ireduce_scatter_block(fragments_sent_.data(), &fragments_due_, 1, MPI_UINT64_T, MPI_SUM,
                                communicator_, &collective_);
    }
    for (packet unwanted; receive(unwanted);) {
    }
    free_sent_fragments();
    if (!is_done(collective_) || fragments_received_ < fragments_due_ || !sends_in_flight_.empty())
      return false;
    MPI_Cancel(&receive_request_);
    MPI_Wait(&receive_request_, MPI_STATUS_IGNORE);
    MPI_Comm_free(&communicator_);
    cancel_at_finalize(this);
    return true;
  }

  void on_finalize(std::function<bool()> finish) override {
    call_at_finalize(this, std::move(finish));
  }

private:
  void send_fragment(int to, std::vector<std::byte> bytes, bool more) {
    bytes.push_back(more ? std::byte{1} : std::byte{0});
    ++fragments_sent_[static_cast<std::size_t>(to)];
    auto& [request, kept] = sends_in_flight_.emplace_back(MPI_REQUEST_NULL, std::move(bytes));
    MPI_Isend(kept.data(), static_cast<int>(kept.size()), MPI_BYTE, to, packet_tag, communicator_,
              &request);
  }
  void free_sent_fragments() noexcept {
    while (!sends_in_flight_.empty() && is_done(sends_in_flight_.front().first))
      sends_in_flight_.pop_front();
  }
  template <class Byte, class Start>
  void for_each_chunk(std::span<Byte> payload, void* token, Start start) {
    const std::size_t chunk_size = chunk_size_for(payload.size());
    for (std::size_t offset = 0; offset < payload.size(); offset += chunk_size) {
      ++chunks_left_[token];
      tokens_.push_back(token);
      start(payload.data() + offset,
            static_cast<int>(std::min(chunk_size, payload.size() - offset)),
            &chunks_.emplace_back());
    }
  }

  const bool takes_any_thread_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int ranks_ = 1;

  MPI_Request receive_request_ = MPI_REQUEST_NULL;
  std::array<std::byte, fragment_size + 1> fragment_{};
  std::map<int, std::vector<std::byte>> partial_;
  std::deque<std::pair<MPI_Request, std::vector<std::byte>>> sends_in_flight_;

  std::vector<MPI_Request> chunks_;
  std::vector<void*> tokens_;
  std::map<void*, std::size_t> chunks_left_;

  bool in_final_barrier_ = false;
  bool closing_ = false;
  MPI_Request collective_ = MPI_REQUEST_NULL;
  std::vector<std::uint64_t> fragments_sent_;
  std::uint64_t fragments_received_ = 0;
  std::uint64_t fragments_due_ = 0;
};

/// Null for one rank, which needs no network.
std::unique_ptr<detail::transport> connect(MPI_Comm communicator) {
  init_if_needed();
  int between_groups = 0;
  if (communicator != MPI_COMM_NULL) MPI_Comm_test_inter(communicator, &between_groups);
  if (communicator == MPI_COMM_NULL || between_groups != 0) {
    throw usage_error(between_groups != 0
                          ? "a cluster cannot span an intercommunicator; merge it first"
                          : "a cluster cannot span MPI_COMM_NULL");
  }
  int size = 0;
  MPI_Comm_size(communicator, &size);
  if (size == 1) return nullptr;
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  if (level < MPI_THREAD_SERIALIZED && is_main == 0) {
    throw usage_error(
        fmt::format("MPI was started with {}, so only the thread that started it can make a "
                    "runtime on a cluster",
                    level == MPI_THREAD_FUNNELED ? "MPI_THREAD_FUNNELED" : "MPI_THREAD_SINGLE"));
  }
  return std::make_unique<mpi_transport>(communicator, level == MPI_THREAD_MULTIPLE);
}

} // namespace

cluster over(MPI_Comm communicator) {
  init_if_needed();
  return detail::internals::make<cluster>([communicator] { return connect(communicator); });
}

cluster world() { return over(MPI_COMM_WORLD); }

} // namespace quiesce::mpi
