#include "engine/graph/node.hpp"

#include "base/loader/plugins.hpp"
#include "engine/graph/node_pool.hpp"
#include "engine/graph/plugin_errors.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <cstring>
#include <limits>
#include <memory>

namespace quiesce::detail {

node* make_node(context& owner, node_kind kind, const node_layout& layout, location where) {
  std::string_view name = layout.name.substr(0, 255);
  // Not in the middle of a UTF-8 character.
  while (!name.empty() && name.size() < layout.name.size() &&
         (layout.name[name.size()] & 0xc0) == 0x80) {
    name.remove_suffix(1);
  }
  const std::size_t edge_count = layout.uses + layout.afters;
  const std::size_t edges_end =
      sizeof(node) + ((edge_count + (layout.traced ? 1 : 0)) * sizeof(edge));
  const std::size_t padding =
      layout.payload_alignment > sizeof(edge) ? layout.payload_alignment : 0;
  const std::size_t size =
      edges_end + padding + layout.payload_size + (layout.captures * sizeof(datum*)) + name.size();
  if (size > std::numeric_limits<std::uint32_t>::max() || padding > 4096) {
    throw usage_error(fmt::format("the closure and events of the task at {} take {} bytes, aligned "
                                  "to {}; the limits are 4 GiB and 4096",
                                  describe(where), size, layout.payload_alignment));
  }

  // First, since a call among the stores below would make the node be read back.
  const char* const file = lasting_text(where.file);
  node* const result = ::new (allocate_node(size)) node;
  result->kind = kind;
  result->owner = &owner;
  result->file = file;
  result->line = where.line;
  result->use_count = static_cast<std::uint32_t>(layout.uses);
  result->after_count = layout.afters & 0x7ffffffU;
  result->capture_count = layout.captures & 31U;
  result->size = static_cast<std::uint32_t>(size);
  const auto address = reinterpret_cast<std::uintptr_t>(result) + edges_end;
  result->padding = ((-address & (layout.payload_alignment - 1)) / sizeof(edge)) & 127U;
  result->traced = layout.traced;
  result->generation = fork_generation & 31U;
  for (std::uint32_t i = 0; i < edge_count; ++i) {
    (::new (result->edges() + i) edge{})->index = i & 0x7fffffffU;
  }
  if (!name.empty()) {
    result->name_size = static_cast<std::uint8_t>(name.size());
    std::memcpy(result->bytes() + size - name.size(), name.data(), name.size());
  }
  return result;
}

void retain(node* object) noexcept {
  // Relaxed: the caller already has a reference, or a lock that keeps one alive.
  object->references.fetch_add(1, std::memory_order_relaxed);
}

void release(node* object) noexcept {
  // A node with one reference has ended and is in no queue, so nobody can take another.
  if (object->references.load(std::memory_order_acquire) != 1 &&
      object->references.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  const std::size_t size = object->size;
  object->~node();
  free_node(object, size);
}

void blame(node& subject, const std::exception_ptr& error) noexcept {
  if (subject.cause) return;
  subject.cause = make_failure(error, describe(subject));
  subject.cause->culprit = &subject;
  const void* const code = subject.table;
  if (code && !subject.table->stays_loaded && !is_pinned(code))
    subject.cause->tracking = track_exception(subject.cause->exception, code);
}

std::string describe(location where) {
  return where.line == 0 ? std::string("an unknown line")
                         : fmt::format("{}:{}", where.file, where.line);
}

std::string describe(const node& subject) {
  const std::string line = describe(subject.where());
  switch (subject.kind) {
  case node_kind::view:
  case node_kind::sync:
  case node_kind::message: return fmt::format("the {} ({})", subject.name(), line);
  case node_kind::promise: return fmt::format("the promise ({})", line);
  case node_kind::fence: return std::string(subject.name());
  case node_kind::task: break;
  }
  return subject.name().empty() ? fmt::format("the task ({})", line)
                                : fmt::format("task \"{}\" ({})", subject.name(), line);
}

std::string message_of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& thrown) {
    return thrown.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

} // namespace quiesce::detail
