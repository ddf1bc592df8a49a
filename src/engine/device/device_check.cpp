#include "engine/device/device_check.hpp"

#include "engine/graph/changed_read.hpp"
#include "engine/graph/datum_storage.hpp"

#include <quiesce/error.hpp>

#include <thread>

namespace quiesce::detail {
namespace {

void await(device_event& point) {
  // To yield instead would give up a whole time slice at each look on a busy machine.
  while (!point.reached()) std::this_thread::sleep_for(std::chrono::microseconds(10));
}

} // namespace

void device_access_check::copy(const edge& use, std::vector<char>& host, bool to_device) {
  const buffer& storage = buffers_[use.index];
  const std::size_t column = storage.rows * storage.element_size;
  try {
    await(*device_.copy({host.data(), storage.data, column, storage.columns, column,
                         storage.ld * storage.element_size, to_device}));
  } catch (...) {
    device_.drain(); // The copy may still be touching `host`.
    throw;
  }
}

device_access_check::device_access_check(backend& device, node& task, std::vector<buffer> buffers)
    : device_(device), task_(task), buffers_(std::move(buffers)), before_(task.use_count) {
  for (const edge& use : task.uses()) {
    if (use.unqueued || (use.how != mode::read && use.how != mode::write) ||
        use.target->bytes() == 0)
      continue;
    std::vector<char>& host = before_[use.index];
    host.resize(use.target->bytes());
    if (use.how == mode::write)
      fill_stale({host.data(), host.size(), 1, host.size(), 1, mode::write, {}, nullptr});
    copy(use, host, use.how == mode::write);
    if (use.how == mode::write) host = std::vector<char>();
  }
}

void device_access_check::verify(std::size_t stream) {
  await(*device_.mark(stream, false));
  for (const edge& use : task_.uses()) {
    std::vector<char>& before = before_[use.index];
    if (before.empty()) continue;
    std::vector<char> after(before.size());
    copy(use, after, false);
    if (after == before) continue;
    copy(use, before, true); // The other readers are not to be harmed.
    try {
      refuse_changed_read(task_, use, true);
    } catch (const usage_error&) {
      blame(task_, std::current_exception());
    }
  }
}

} // namespace quiesce::detail
