#include "engine/cluster/comm_context.hpp"

#include "engine/cluster/traced_transport.hpp"
#include "engine/runtime/core.hpp"

namespace quiesce::detail {

void* post_office::track(std::function<void()> done) {
  auto owned = std::make_unique<std::function<void()>>(std::move(done));
  void* const token = owned.get();
  moving_.emplace(token, std::move(owned));
  return token;
}

void post_office::send_payload(int to, const letter::payload& head,
                               std::span<const std::byte> bytes, std::function<void()> done) {
  mail.post(to, head);
  usage.bytes_sent += bytes.size();
  if (owner.trace) trace_payload(network, static_cast<int>(head.owner));
  network.start_sending(to, bytes, track(std::move(done)));
}

void post_office::receive_payload(int from, std::span<std::byte> bytes,
                                  std::function<void()> done) {
  usage.bytes_received += bytes.size();
  network.start_receiving(from, bytes, track(std::move(done)));
}

bool post_office::poll_payloads() {
  finished_.clear();
  network.poll(finished_);
  for (void* const token : finished_) (*moving_.extract(token).mapped())();
  return !finished_.empty();
}

void post_office::abandon_payloads() {
  while (!moving_.empty()) (*moving_.extract(moving_.begin()).mapped())();
}

void post_office::finish(node& message, const handle<failure>& cause) noexcept {

  if (!message.cause) message.cause = cause;
  // Ending it may free data, which can lead back here.
  message.path = route::launched;
  later.ready.push(message);
}

handle<node> make_message(core& owner, std::string_view name, node_layout layout, location where) {
  layout.name = name;
  return handle<node>::adopt(make_node(owner, node_kind::message, layout, where));
}

} // namespace quiesce::detail
