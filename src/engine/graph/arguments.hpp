// From a node's uses to the buffers that its body gets.
#pragma once

#include "engine/graph/datum.hpp"

#include <boost/container/small_vector.hpp>

namespace quiesce::detail {

/// Turns a buffer for each use into one for each argument.
inline std::span<buffer> join_arguments(const node& subject, buffer* buffers) noexcept {
  if (!subject.spans_cells) return {buffers, subject.use_count};
  std::size_t count = 0;
  rectangle first;
  for (const edge& use : subject.uses()) {
    const rectangle area = use.target->area();
    if (!use.joined) {
      first = area;
      buffers[count++] = buffers[use.index];
    }
    buffers[count - 1].rows = area.row + area.rows - first.row;
    buffers[count - 1].columns = area.column + area.columns - first.column;
  }
  return {buffers, count};
}

/// Room for a task's buffers, on the stack if they are few.
using buffer_array = boost::container::small_vector<buffer, 8>;

/// One for each use, left for the caller to fill in.
inline buffer_array buffers_for(const node& subject) {
  return buffer_array(subject.use_count, boost::container::default_init);
}

/// The host storage of a view's or a message's one access.
inline buffer host_argument(const node& subject) {
  buffer_array buffers = buffers_for(subject);
  buffers[0] = {}; // For g++, which cannot tell that there is always a use.
  for (const edge& use : subject.uses()) buffers[use.index] = host_buffer(*use.target);
  return join_arguments(subject, buffers.data()).front();
}

} // namespace quiesce::detail
