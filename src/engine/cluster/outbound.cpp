#include "engine/cluster/outbound.hpp"

#include "engine/cluster/traced_transport.hpp"
#include "engine/runtime/lifecycle.hpp"

#include <fmt/core.h>

#include <bit>

namespace quiesce::detail {
namespace {

const outgoing& plan_of(const node& send) noexcept {
  return *static_cast<outgoing*>(send.payload());
}

/// Empty for a send that only tells how a task ended.
buffer storage_of(const node& send) { return send.use_count == 0 ? buffer{} : host_argument(send); }

/// The most bytes that are packed for one rank at once, unless two payloads are more.
constexpr std::size_t packing_window = std::size_t{1} << 20;

bool has_gaps(const buffer& storage) noexcept {
  return storage.columns > 1 && storage.ld != storage.rows;
}

/// The elements in one run, which is `spare` if they are not so already.
std::span<const std::byte> contiguous(const buffer& storage, std::vector<std::byte>& spare) {
  const auto* const first = static_cast<const std::byte*>(storage.data);
  const std::size_t width = storage.rows * storage.element_size;
  if (!has_gaps(storage)) return {first, width * storage.columns};
  spare.clear();
  spare.reserve(width * storage.columns);
  for (std::size_t column = 0; column < storage.columns && width > 0; ++column) {
    const std::byte* const start = first + (column * storage.ld * storage.element_size);
    spare.insert(spare.end(), start, start + width);
  }
  return spare;
}

} // namespace

void outbound::offer(node& send) {
  if (office_.broken) return office_.finish(send, office_.broken);
  const outgoing& plan = plan_of(send);
  const auto entry =
      open_.emplace(key{plan.place.peer, plan.place.number}, open_send{&send, coarse_now()}).first;
  if (!plan.single) ++spreads_[{plan.what, plan.version}].sends;
  if (plan.place.number < credit_[plan.place.peer] + notice_window) announce(entry);
}

void outbound::announce(send_map::iterator entry) {
  node& send = *entry->second.send;
  const outgoing& plan = plan_of(send);
  buffer storage{};
  try {
    if (!send.cause) storage = storage_of(send);
  } catch (const std::exception&) {
    blame(send, std::current_exception());
  }
  if (send.traced) trace_notice(office_.network, send, plan.place);
  letter::notice notice{plan.place.number, plan.place.history, plan.version, storage.rows,
                        letter::form::held};
  if (send.cause) {
    notice.contents =
        send.cause->caught_everywhere ? letter::form::failed_before : letter::form::failed;
    office_.mail.post(plan.place.peer, notice, office_.encode(send.cause));
  } else if (storage.rows * storage.columns * storage.element_size <= most_inlined) {
    std::vector<std::byte> spare;
    notice.contents = letter::form::inlined;
    office_.mail.post(plan.place.peer, notice, contiguous(storage, spare));
  } else {
    entry->second.at = stage::announced;
    return office_.mail.post(plan.place.peer, notice);
  }
  close(entry, {});
}

void outbound::answer_pull(send_map::iterator entry) {
  const outgoing& plan = plan_of(*entry->second.send);
  if (plan.single) return transmit(entry);
  std::vector<int>& holders = spreads_[{plan.what, plan.version}].holders;
  if (std::ranges::find(holders, plan.place.peer) != holders.end()) return transmit(entry);
  holders.push_back(plan.place.peer);
  const std::size_t parent = holders.size() - std::bit_floor(holders.size());
  if (parent == 0) return transmit(entry);
  office_.mail.post(holders[parent - 1],
                    letter::forward{plan.place.peer, plan.place.number, plan.what, plan.version});
}

void outbound::transmit(send_map::iterator entry) {
  const auto [to, number] = entry->first;
  node& send = *entry->second.send;
  buffer storage{};
  try {
    storage = storage_of(send);
  } catch (const std::exception&) {
    blame(send, std::current_exception());
    return refuse(entry, send.cause);
  }
  entry->second.at = stage::moving;
  if (!has_gaps(storage)) {
    std::vector<std::byte> unused;
    return office_.send_payload(to, {office_.rank, number}, contiguous(storage, unused),
                                [this, entry] { close(entry, {}); });
  }
  packing_line& line = lines_[to];
  line.waiting.push_back(entry);
  const std::size_t bytes = storage.rows * storage.columns * storage.element_size;
  if (line.moving >= std::max<std::size_t>(packing_window / bytes, 2)) return;
  ++line.moving;
  pack_next(to, {});
}

void outbound::pack_next(int peer, std::vector<std::byte> spare) {
  packing_line& line = lines_[peer];
  const auto packed = std::make_shared<std::vector<std::byte>>(std::move(spare));
  while (!line.waiting.empty()) {
    const send_map::iterator entry = line.waiting.front();
    line.waiting.pop_front();
    if (office_.broken) {
      refuse(entry, office_.broken);
      continue;
    }
    node& send = *entry->second.send;
    std::span<const std::byte> bytes;
    try {
      bytes = contiguous(storage_of(send), *packed);
    } catch (const std::exception&) {
      blame(send, std::current_exception());
      refuse(entry, send.cause);
      continue;
    }
    return office_.send_payload(peer, {office_.rank, entry->first.second}, bytes,
                                [this, peer, entry, packed] {
                                  close(entry, {});
                                  pack_next(peer, std::move(*packed));
                                });
  }
  --line.moving;
}

/// For a send that has been pulled.
void outbound::refuse(send_map::iterator entry, const handle<failure>& cause) {
  office_.mail.post(entry->first.first, letter::refusal{entry->first.second},
                    office_.encode(cause));
  close(entry, cause);
}

void outbound::close(send_map::iterator entry, const handle<failure>& cause) {
  node& send = *entry->second.send;
  if (const outgoing& plan = plan_of(send); !plan.single) {
    const auto version = spreads_.find({plan.what, plan.version});
    if (--version->second.sends == 0) spreads_.erase(version);
  }
  open_.erase(entry);
  office_.finish(send, cause);
}

void outbound::read(const envelope& mail) {
  if (mail.kind == letter_kind::credit) {
    const std::uint64_t expected = std::max(mail.as<letter::credit>().number, credit_[mail.from]);
    const std::uint64_t before = std::exchange(credit_[mail.from], expected);
    for (auto entry = open_.lower_bound({mail.from, before + notice_window});
         entry != open_.end() && entry->first < key{mail.from, expected + notice_window};) {
      announce(entry++);
    }
    return;
  }
  const bool declined = mail.kind == letter_kind::decline;
  const key transfer = declined ? key{static_cast<int>(mail.as<letter::decline>().to),
                                      mail.as<letter::decline>().number}
                                : key{mail.from, mail.as<letter::pull>().number};
  const auto entry = open_.find(transfer);
  if (entry == open_.end()) { // It has been cancelled.
    if (mail.kind != letter_kind::release) {
      office_.mail.post(transfer.first, letter::refusal{transfer.second},
                        office_.encode(office_.broken));
    }
  } else if (mail.kind == letter_kind::release) {
    close(entry, {});
  } else {
    declined ? transmit(entry) : answer_pull(entry);
  }
}

void outbound::cancel_all() {
  for (auto entry = open_.begin(); entry != open_.end();) {
    const auto current = entry++;
    if (current->second.at != stage::moving) close(current, office_.broken);
  }
}

void outbound::list(std::vector<activity>& waits) const {
  for (const auto& [transfer, each] : open_) {
    waits.push_back(
        {handle<node>::share(each.send), office_.silent_since(transfer.first, each.since),
         fmt::format(each.at == stage::moving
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
