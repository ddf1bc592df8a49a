// Copies between a GPU and host memory that is not page-locked.
//
// The driver does that slowly, and blocks the caller meanwhile. Here a few threads each move pieces
// through a pair of pinned buffers, filling one while the link empties the other. They start when
// first needed, and sleep when there is nothing to copy.
#pragma once

#include "base/loader/cuda_resources.hpp"
#include "base/threads/thread_set.hpp"
#include "engine/interfaces/backend.hpp"

#include <condition_variable>
#include <deque>

namespace quiesce::cuda {

class staged_copier {
public:
  explicit staged_copier(CUcontext context) noexcept : context_(context) {}
  staged_copier(const staged_copier&) = delete;
  ~staged_copier();

  std::unique_ptr<detail::device_event> copy(const detail::transfer& what);
  /// Blocks until every copy has ended, one way or the other.
  void drain() noexcept;

private:
  struct progress;
  class copy_event;
  class lane;
  /// A range of the packed bytes of a transfer.
  struct piece {
    std::shared_ptr<progress> whole;
    std::size_t offset;
    std::size_t size;
  };

  void work() noexcept;

  CUcontext context_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<piece> pieces_;
  std::size_t started_ = 0;
  std::size_t busy_ = 0;
  bool stopping_ = false;
  detail::thread_set threads_;
};

} // namespace quiesce::cuda
