// The CUDA streams on which other libraries use memory that they share with arrays.
//
// The legacy default stream always counts, and stands for every stream that synchronises with it.
// CUDA does not say when a stream is destroyed, so one is used after the exchange only if its owner
// is held. In place of any other, and of one that is being captured, the whole GPU is waited for.
#pragma once

#include "frontends/array/storage/global_state.hpp"

namespace quiesce::arrays {

struct foreign_stream {
  CUstream_st* handle = nullptr;
  /// Keeps the stream alive, or is null. Any thread may drop it.
  std::shared_ptr<const void> owner;
};

/// Notes on `store` that its memory is used on `stream`, for as long as the result lives. That is
/// null if the default stream stands for it.
std::shared_ptr<const foreign_stream> note_stream(storage& store, foreign_stream stream);

/// Has `stream` wait for the work on `bytes`, and returns their address. Without a stream, or if
/// that is being captured, the caller waits.
std::byte* hand_over(const data<std::byte>& bytes, const device& gpu,
                     std::optional<CUstream_st*> stream);

/// The default stream and some others, on one GPU.
class stream_list {
public:
  explicit stream_list(const device& gpu) noexcept : gpu_(gpu) {}

  void add(std::shared_ptr<const foreign_stream> stream);
  /// Those that are noted on it.
  void add(const storage& store);

  /// Events that end with the work that is on the streams now. Any thread may call it.
  std::vector<event> record(global_state& state, location where) const;
  /// Has later work on the streams wait for the work on `bytes`.
  void wait_for(const data<std::byte>& bytes) const;

private:
  const device& gpu_;
  std::vector<std::shared_ptr<const foreign_stream>> owned_;
  bool has_unowned_ = false;
};

} // namespace quiesce::arrays
