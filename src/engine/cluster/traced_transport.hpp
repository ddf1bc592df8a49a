// Merges the traces of all ranks into one file, which the lowest rank that asks for a trace writes.
//
// A traced runtime's transport is wrapped. The wrapper times payloads, and adds remarks of its own
// to parcels and takes them off again, so the state machines never see them: they are no progress,
// and hide no deadlock. Without a trace there is no wrapper.
#pragma once

#include <quiesce/detail/transport.hpp>
#include <quiesce/location.hpp>

#include <memory>

namespace quiesce::detail {

class tracer;
struct node;
struct transfer_tag;

/// Collective. If any rank has a `path`, returns a tracer, which has to outlive `network`, and
/// wraps that. If the file cannot be written, every rank throws `usage_error`.
std::unique_ptr<tracer> trace_cluster(std::unique_ptr<transport>& network, const std::string& path,
                                      std::string_view setting, location where);

/// These are only for a wrapped transport, and need the exchange's lock.
///@{
/// The notice of this send is about to be posted.
void trace_ready_to_send(transport& network, const node& send, const transfer_tag& tag);
/// That notice has met its task, which has yet to run.
void trace_match(transport& network, node& task, const transfer_tag& tag);
/// The next payload to be sent belongs to this rank.
void trace_payload(transport& network, int owner) noexcept;
///@}

} // namespace quiesce::detail
