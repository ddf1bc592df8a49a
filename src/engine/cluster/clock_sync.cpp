#include "engine/cluster/clock_sync.hpp"

#include "engine/trace/tracer.hpp"

#include <array>
#include <thread>

namespace quiesce::detail {
namespace {

constexpr int first_round_trips = 16;

transport::packet receive_blocking(transport& network) {
  transport::packet next;
  std::vector<void*> none;
  while (!network.receive(next)) {
    network.poll(none);
    std::this_thread::yield();
  }
  return next;
}

} // namespace

void answer_round_trips(transport& network, std::uint32_t first_number) {
  for (int left = (network.ranks() - 1) * first_round_trips; left > 0; --left) {
    const int from = receive_blocking(network).from;
    packer out;
    out(trace_now(), first_number);
    network.send(from, out.take());
  }
}

clock_map make_round_trips(transport& network, int writer, std::uint32_t& first_number) {
  std::array<round_trip, first_round_trips> trips{};
  for (round_trip& trip : trips) {
    trip.asked = trace_now();
    network.send(writer, std::vector<std::byte>(1));
    const transport::packet answer = receive_blocking(network);
    trip.heard = trace_now();
    unpacker{answer.bytes}(trip.answered, first_number);
  }
  return clock_map(trips);
}

} // namespace quiesce::detail
