#include "engine/cluster/outbound.hpp"

#include "engine/cluster/traced_transport.hpp"
#include "engine/graph/arguments.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/submit/local_runtime.hpp"

#include <fmt/format.h>

#include <bit>

namespace quiesce::detail {
namespace {

/// Empty for a send that only tells how a task ended. Of data on a device, it has only the size.
buffer storage_of(const node& send) {
  if (request_of(send).source == send_source::device)
    return buffer_of(*send.uses().front().target, nullptr, 0);
  return send.use_count == 0 ? buffer{} : host_argument(send);
}

/// The most bytes that are packed for one rank at once. Two payloads are always allowed.
constexpr std::size_t packing_window = std::size_t{1} << 20;

bool has_gaps(const buffer& storage) noexcept {
  return storage.columns > 1 && storage.ld != storage.rows;
}

/// The elements without gaps. If `storage` has gaps, they are packed into `scratch`.
std::span<const std::byte> contiguous(const buffer& storage, std::vector<std::byte>& scratch) {
  const auto* const first = static_cast<const std::byte*>(storage.data);
  const std::size_t width = storage.rows * storage.element_size;
  if (!has_gaps(storage)) return {first, width * storage.columns};
  scratch.clear();
  scratch.reserve(width * storage.columns);
  for (std::size_t column = 0; column < storage.columns && width > 0; ++column) {
    const std::byte* const start = first + (column * storage.ld * storage.element_size);
    scratch.insert(scratch.end(), start, start + width);
  }
  return scratch;
}

} // namespace

void outbound::offer(node& send) {
  const send_request& request = request_of(send);
  if (request.source == send_source::host_after_all) {
    const auto entry = open_.find({request.tag.peer, request.tag.number});
    const handle<failure>& cause = send.cause ? send.cause : comm_.abort_cause;
    return cause ? fail(entry, cause) : transmit(entry);
  }
  if (comm_.abort_cause) return comm_.finish(send, comm_.abort_cause);
  const auto entry =
      open_.emplace(key{request.tag.peer, request.tag.number}, open_send{&send, coarse_now()})
          .first;
  if (!request.single_use) ++trees_[{request.what, request.version}].sends;
  if (request.tag.number < credit_[request.tag.peer] + credit_window) post_ready_to_send(entry);
}

void outbound::post_ready_to_send(send_map::iterator entry) {
  node& send = *entry->second.send;
  const send_request& request = request_of(send);
  buffer storage{};
  try {
    if (!send.cause) storage = storage_of(send);
  } catch (const std::exception&) {
    blame(send, std::current_exception());
  }
  if (send.traced) trace_ready_to_send(comm_.network, send, request.tag);
  control::ready_to_send header{request.tag.number, request.tag.digest, request.version,
                                storage.rows, control::delivery::rendezvous};
  if (send.cause) {
    header.how = send.cause->caught_everywhere ? control::delivery::failed_before
                                               : control::delivery::failed;
    comm_.outbox.post(request.tag.peer, header, comm_.encode(send.cause));
  } else if (storage.rows * storage.columns * storage.element_size <= eager_limit) {
    std::vector<std::byte> scratch;
    header.how = control::delivery::eager;
    comm_.outbox.post(request.tag.peer, header, contiguous(storage, scratch));
  } else {
    entry->second.at = stage::announced;
    return comm_.outbox.post(request.tag.peer, header);
  }
  close(entry, {});
}

void outbound::on_clear_to_send(send_map::iterator entry) {
  const send_request& request = request_of(*entry->second.send);
  if (request.single_use) return transmit(entry);
  std::vector<int>& holders = trees_[{request.what, request.version}].holders;
  if (std::ranges::find(holders, request.tag.peer) != holders.end()) return transmit(entry);
  holders.push_back(request.tag.peer);
  const std::size_t parent = holders.size() - std::bit_floor(holders.size());
  if (parent == 0) return transmit(entry);
  comm_.outbox.post(holders[parent - 1], control::forward{request.tag.peer, request.tag.number,
                                                          request.what, request.version});
}

void outbound::transmit(send_map::iterator entry) {
  const auto [to, number] = entry->first;
  node& send = *entry->second.send;
  if (request_of(send).source == send_source::device) return transmit_from_device(entry);
  buffer storage{};
  try {
    storage = storage_of(send);
  } catch (const std::exception&) {
    blame(send, std::current_exception());
    return fail(entry, send.cause);
  }
  entry->second.at = stage::in_flight;
  if (!has_gaps(storage)) {
    std::vector<std::byte> unused;
    return comm_.send_payload(to, control::payload{comm_.rank, number}, contiguous(storage, unused),
                              [this, entry] { close(entry, {}); });
  }
  pack_queue& queue = pack_queues_[to];
  queue.waiting.push_back(entry);
  const std::size_t bytes = storage.rows * storage.columns * storage.element_size;
  if (queue.in_flight >= std::max<std::size_t>(packing_window / bytes, 2)) return;
  ++queue.in_flight;
  pack_next(to, {});
}

void outbound::transmit_from_device(send_map::iterator entry) {
  entry->second.at = stage::in_flight;
  node* const send = entry->second.send;
  const auto start = [this, entry, send](const std::optional<network_pin>& pin) {
    if (!pin) {
      request_of(*send).source = send_source::host_after_all;
      return comm_.deferred.ready.push(*send);
    }
    if (comm_.abort_cause) {
      comm_.deferred.unpins.push_back(*pin);
      return fail(entry, comm_.abort_cause);
    }
    const auto [to, number] = entry->first;
    comm_.send_payload(to, control::payload{comm_.rank, number}, pin->bytes, [this, entry, pin] {
      comm_.deferred.unpins.push_back(*pin);
      close(entry, {});
    });
  };
  comm_.run_unlocked([this, send, start](const resumption& resume) {
    resume(std::bind_front(
        start, runtime_of(comm_.owner)
                   .devices->pin_to_send(*send->uses().front().target, comm_.device_kinds)));
  });
}

void outbound::pack_next(int peer, std::vector<std::byte> scratch) {
  pack_queue& queue = pack_queues_[peer];
  const auto packed = std::make_shared<std::vector<std::byte>>(std::move(scratch));
  while (!queue.waiting.empty()) {
    const send_map::iterator entry = queue.waiting.front();
    queue.waiting.pop_front();
    if (comm_.abort_cause) {
      fail(entry, comm_.abort_cause);
      continue;
    }
    node& send = *entry->second.send;
    std::span<const std::byte> bytes;
    try {
      bytes = contiguous(storage_of(send), *packed);
    } catch (const std::exception&) {
      blame(send, std::current_exception());
      fail(entry, send.cause);
      continue;
    }
    return comm_.send_payload(peer, control::payload{comm_.rank, entry->first.second}, bytes,
                              [this, peer, entry, packed] {
                                close(entry, {});
                                pack_next(peer, std::move(*packed));
                              });
  }
  --queue.in_flight;
}

/// For a send whose `clear_to_send` has come.
void outbound::fail(send_map::iterator entry, const handle<failure>& cause) {
  comm_.outbox.post(entry->first.first, control::send_failed{entry->first.second},
                    comm_.encode(cause));
  close(entry, cause);
}

void outbound::close(send_map::iterator entry, const handle<failure>& cause) {
  node& send = *entry->second.send;
  if (const send_request& request = request_of(send); !request.single_use) {
    const auto version = trees_.find({request.what, request.version});
    if (--version->second.sends == 0) trees_.erase(version);
  }
  open_.erase(entry);
  comm_.finish(send, cause);
}

void outbound::read(const control_message& message) {
  if (message.kind == control_kind::credit) {
    const std::uint64_t expected =
        std::max(message.as<control::credit>().number, credit_[message.from]);
    const std::uint64_t before = std::exchange(credit_[message.from], expected);
    for (auto entry = open_.lower_bound({message.from, before + credit_window});
         entry != open_.end() && entry->first < key{message.from, expected + credit_window};) {
      post_ready_to_send(entry++);
    }
    return;
  }
  const bool forward_failed = message.kind == control_kind::forward_failed;
  const key transfer = forward_failed
                           ? key{static_cast<int>(message.as<control::forward_failed>().to),
                                 message.as<control::forward_failed>().number}
                           : key{message.from, message.as<control::clear_to_send>().number};
  const auto entry = open_.find(transfer);
  if (entry == open_.end()) { // It has been cancelled.
    if (message.kind != control_kind::release) {
      comm_.outbox.post(transfer.first, control::send_failed{transfer.second},
                        comm_.encode(comm_.abort_cause));
    }
  } else if (message.kind == control_kind::release) {
    close(entry, {});
  } else {
    forward_failed ? transmit(entry) : on_clear_to_send(entry);
  }
}

node* outbound::find(const key& transfer) const noexcept {
  const auto entry = open_.find(transfer);
  return entry == open_.end() ? nullptr : entry->second.send;
}

void outbound::resume(const key& transfer) {
  const auto entry = open_.find(transfer);
  entry->second.at = stage::announced;
  if (comm_.abort_cause) close(entry, comm_.abort_cause);
}

void outbound::cancel_all() {
  for (auto entry = open_.begin(); entry != open_.end();) {
    const auto current = entry++;
    if (current->second.at != stage::in_flight) close(current, comm_.abort_cause);
  }
}

void outbound::list(std::vector<activity>& waits) const {
  for (const auto& [transfer, each] : open_) {
    waits.push_back(
        {handle<node>::share(each.send), comm_.silent_since(transfer.first, each.since),
         fmt::format(each.at == stage::in_flight
                         ? fmt::runtime("rank {} to receive it")
                         : fmt::runtime("rank {} to submit its task and have room for it"),
                     transfer.first)});
  }
}

void outbound::list_peers(std::set<int>& peers) const {
  for (auto entry = open_.begin(); entry != open_.end();
       entry = open_.lower_bound({entry->first.first + 1, 0})) {
    peers.insert(entry->first.first);
  }
}

} // namespace quiesce::detail
