// Measures each rank's clock against that of the rank which writes the trace, by round trips. Both
// functions block, and nothing else may use the transport meanwhile.
#pragma once

#include "engine/trace/clock_map.hpp"

#include <quiesce/detail/transport.hpp>

namespace quiesce::detail {

/// On the writer. Answers every other rank's round trips with the time, and with the number at
/// which the trace's numbers start.
void answer_round_trips(transport& network, std::uint32_t first_number);
/// On every other rank. Sets `first_number` to the writer's.
clock_map make_round_trips(transport& network, int writer, std::uint32_t& first_number);

} // namespace quiesce::detail
