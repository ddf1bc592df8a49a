// What the state machines of one rank share. It belongs to the exchange's lock, and so do they.
//
// They start no thread and make no blocking call. What must not be done under the lock they leave
// here.
#pragma once

#include "engine/cluster/peer_history.hpp"
#include "engine/cluster/remote_errors.hpp"
#include "engine/graph/datum.hpp"

#include <quiesce/cluster.hpp>

#include <functional>

namespace quiesce::detail {

/// What is put off until the lock is released.
struct errands {
  ready_list ready;
  std::vector<handle<datum>> data;
  std::vector<handle<node>> nodes;
  std::vector<handle<failure>> failures;
  std::vector<std::string> reports;
};

class post_office {
public:
  post_office(core& runtime, transport& connection, pair_log& log) noexcept
      : owner(runtime), network(connection), rank(connection.rank()), ranks(connection.ranks()),
        pairs(log), errors_(rank) {}

  std::vector<std::byte> encode(const handle<failure>& cause) {
    return errors_.encode(cause, later.failures);
  }
  handle<failure> decode(std::span<const std::byte> bytes) {
    return errors_.decode(bytes, later.failures);
  }

  /// `done` is called under the lock, once the memory is done with.
  void send_payload(int to, const letter::payload& head, std::span<const std::byte> bytes,
                    std::function<void()> done);
  void receive_payload(int from, std::span<std::byte> bytes, std::function<void()> done);
  /// True if a payload has finished.
  bool poll_payloads();
  bool moving_payloads() const noexcept { return !moving_.empty(); }
  /// For when the network has failed.
  void abandon_payloads();

  template <class Letter> void tell_all(const Letter& head, std::span<const std::byte> tail = {}) {
    for (int to = 0; to < ranks; ++to) mail.post(to, head, tail);
  }
  /// Has a message node end once the lock is released, which drops the graph's reference to it.
  void finish(node& message, const handle<failure>& cause) noexcept;

  /// For a wait for `peer` that began at `start`. While its letters keep coming, the wait is
  /// moving.
  double silent_since(int peer, double start) const noexcept {
    const auto heard = last_heard.find(peer);
    return heard == last_heard.end() ? start : std::max(start, heard->second);
  }

  core& owner;
  transport& network;
  const int rank;
  const int ranks;
  /// It has a lock of its own.
  pair_log& pairs;
  mailbag mail;
  errands later;
  cluster_usage usage;
  /// By rank, when its last letter about tasks or calls came.
  std::map<int, double> last_heard;
  /// Why the ranks cannot work together any more.
  handle<failure> broken;

private:
  void* track(std::function<void()> done);

  error_codec errors_;
  std::map<void*, std::unique_ptr<std::function<void()>>> moving_;
  std::vector<void*> finished_;
};

/// A node that the exchange ends. It has one reference.
handle<node> make_message(core& owner, std::string_view name, node_layout layout, location where);

} // namespace quiesce::detail
