// Merges the traces of all ranks into one file, which the lowest rank that asks for a trace writes.
//
// A traced runtime's transport is wrapped. The wrapper times payloads. It also adds annotations to
// packets, and takes them off again before the protocols see them, so they do not count as progress
// and cannot hide a deadlock. Without a trace there is no wrapper.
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

/// These are only for a wrapped transport, and need the progress engine's lock.
///@{
/// The `ready_to_send` of this send is about to be posted.
void trace_ready_to_send(transport& network, const node& send, const transfer_tag& tag);
/// On the receiver: that message has been matched with its task, which has not run yet.
void trace_match(transport& network, node& task, const transfer_tag& tag);
/// The next payload to be sent belongs to this rank.
void trace_payload(transport& network, int owner) noexcept;
///@}

} // namespace quiesce::detail
