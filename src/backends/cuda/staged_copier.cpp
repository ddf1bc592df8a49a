#include "backends/cuda/staged_copier.hpp"

#include "backends/cuda/block_copy.hpp"
#include "base/host/cpu_count.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <optional>

namespace quiesce::cuda {
namespace {

constexpr std::size_t buffer_size = std::size_t{1} << 20;
constexpr std::size_t piece_size = 8 * buffer_size;

/// One core moves about 10 GB/s, so this many keep up with the link.
std::size_t most_threads() {
  static const auto count = static_cast<std::size_t>(std::clamp(detail::usable_cores() / 2, 1, 6));
  return count;
}

/// Copies packed bytes `offset` to `offset + size` between `staging` and the strided host memory.
void copy_strided(const detail::transfer& what, std::size_t offset, std::size_t size,
                  char* staging) {
  while (size > 0) {
    const std::size_t within = offset % what.column_bytes;
    const std::size_t run = std::min(size, what.column_bytes - within);
    char* const host =
        static_cast<char*>(what.host) + (offset / what.column_bytes * what.host_pitch) + within;
    what.to_device ? std::memcpy(staging, host, run) : std::memcpy(host, staging, run);
    staging += run;
    offset += run;
    size -= run;
  }
}

} // namespace

struct staged_copier::progress {
  detail::transfer what;
  std::atomic<std::size_t> pieces_left;
  /// Set under the copier's mutex, before the count of the piece that failed is taken.
  std::exception_ptr error;
};

class staged_copier::copy_event final : public detail::device_event {
public:
  explicit copy_event(std::shared_ptr<progress> state) noexcept : state_(std::move(state)) {}

  bool reached() override {
    if (state_->pieces_left > 0) return false;
    if (state_->error) std::rethrow_exception(state_->error);
    return true;
  }

private:
  std::shared_ptr<progress> state_;
};

/// One thread's stream and buffers.
class staged_copier::lane {
public:
  void move(const piece& part) {
    const detail::transfer& what = part.whole->what;
    const std::size_t chunks = (part.size + buffer_size - 1) / buffer_size;
    const auto on_host = [&](std::size_t chunk) {
      copy_strided(what, part.offset + (chunk * buffer_size), size_of(part, chunk), buffer(chunk));
    };
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      if (what.to_device) {
        if (chunk >= 2) await(chunk - 2);
        on_host(chunk);
        enqueue(part, chunk);
      } else {
        if (chunk == 0) enqueue(part, 0);
        if (chunk + 1 < chunks) enqueue(part, chunk + 1);
        await(chunk);
        on_host(chunk);
      }
    }
    if (what.to_device) await(chunks - 1);
  }

private:
  static std::size_t size_of(const piece& part, std::size_t chunk) noexcept {
    return std::min(buffer_size, part.size - (chunk * buffer_size));
  }
  char* buffer(std::size_t chunk) const noexcept {
    return static_cast<char*>(buffers_.get()) + (chunk % 2 * buffer_size);
  }
  void enqueue(const piece& part, std::size_t chunk) {
    const detail::transfer& what = part.whole->what;
    const bool packed = what.device_pitch == what.column_bytes;
    const std::size_t width = packed ? what.bytes() : what.column_bytes;
    std::size_t offset = part.offset + (chunk * buffer_size);
    char* staging = buffer(chunk);
    // The rest of one column, then whole ones, then the start of another.
    for (std::size_t left = size_of(part, chunk); left > 0;) {
      const std::size_t within = offset % width;
      const std::size_t run = std::min(left, width - within);
      const std::size_t columns = run == width ? left / width : 1;
      char* const device =
          static_cast<char*>(what.device) + (offset / width * what.device_pitch) + within;
      enqueue_copy({staging, device, run, columns, run, what.device_pitch, what.to_device},
                   stream_.get());
      offset += run * columns;
      staging += run * columns;
      left -= run * columns;
    }
    check(api().cuEventRecord(events_[chunk % 2].get(), stream_.get()), "recording an event");
  }
  void await(std::size_t chunk) {
    check(api().cuEventSynchronize(events_[chunk % 2].get()), "copying");
  }

  unique_stream stream_ = make_stream();
  unique_pinned buffers_ = make_pinned(2 * buffer_size);
  std::array<unique_event, 2> events_{make_event(CU_EVENT_DISABLE_TIMING),
                                      make_event(CU_EVENT_DISABLE_TIMING)};
};

staged_copier::~staged_copier() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  threads_.join_all();
}

std::unique_ptr<detail::device_event> staged_copier::copy(const detail::transfer& what) {
  const auto whole = std::make_shared<progress>();
  whole->what = what;
  whole->pieces_left = (what.bytes() + piece_size - 1) / piece_size;
  const std::lock_guard lock(mutex_);
  const std::size_t wanted = std::min(most_threads(), busy_ + pieces_.size() + whole->pieces_left);
  while (started_ < wanted && threads_.start("quiesce-copy", [this] { work(); })) ++started_;
  if (started_ == 0) throw device_error("no thread could be started to copy data");
  for (std::size_t offset = 0; offset < what.bytes(); offset += piece_size) {
    pieces_.push_back({whole, offset, std::min(piece_size, what.bytes() - offset)});
  }
  changed_.notify_all();
  return std::make_unique<copy_event>(whole);
}

void staged_copier::drain() noexcept {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return pieces_.empty() && busy_ == 0; });
}

void staged_copier::work() noexcept {
  ignore_captures();
  api().cuCtxSetCurrent(context_);
  std::optional<lane> own;
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return stopping_ || !pieces_.empty(); });
    if (pieces_.empty()) return;
    const piece part = std::move(pieces_.front());
    pieces_.pop_front();
    ++busy_;
    lock.unlock();
    std::exception_ptr error;
    try {
      if (!own) own = lane();
      own->move(part);
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    lock.lock();
    if (error) part.whole->error = error;
    --part.whole->pieces_left;
    if (--busy_ == 0 && pieces_.empty()) changed_.notify_all();
  }
}

} // namespace quiesce::cuda
