// `QUIESCE_CHECK` for a device body. It copies what the task reads to the host before and after,
// and blocks the executor meanwhile, so the device runs one task at a time.
#pragma once

#include "engine/graph/node.hpp"
#include "engine/interfaces/backend.hpp"

#include <vector>

namespace quiesce::detail {

/// Both members may throw what the back end does.
class device_access_check {
public:
  /// The task's predecessors on the device must have finished.
  device_access_check(backend& device, node& task, std::vector<buffer> buffers);
  /// Waits for the task's work on `stream`, and blames the task if it has changed what it reads.
  void verify(std::size_t stream);

private:
  void copy(const edge& use, std::vector<char>& host, bool to_device);

  backend& device_;
  node& task_;
  /// These two are by use.
  std::vector<buffer> buffers_;
  /// Empty unless it is a read.
  std::vector<std::vector<char>> before_;
};

} // namespace quiesce::detail
