#include "array/sharing.hpp"

#include "array/cuda/gpu.hpp"
#include "array/errors.hpp"
#include "array/fusion.hpp"
#include "array/turn.hpp"

namespace quiesce::arrays {
namespace {

/// What another library holds of ours.
struct loan_record {
  data<std::byte> bytes;
  std::shared_ptr<const void> anchor;
};

/// One borrower's hold on GPU memory. It lets go once its kernels are enqueued, so whatever uses
/// or frees the memory next has to follow the default stream once more.
class gpu_borrower {
public:
  gpu_borrower(const storage& store, std::shared_ptr<const void> loan)
      : loan_(std::move(loan)), bytes_(store.bytes()), gpu_(*store.place) {}
  gpu_borrower(const gpu_borrower&) = delete;
  ~gpu_borrower() {
    try {
      const event borrowed = cuda::record(home_.rt, gpu_, nullptr, where_);
      mark_turn(home_, update(bytes_), gpu_, borrowed, where_);
    } catch (const error&) { // NOLINT(bugprone-empty-catch)
      // The runtime or the GPU has gone, or is the parent's; nothing will touch the memory.
    }
  }

private:
  session& home_ = this_session();
  location where_ = caller;
  std::shared_ptr<const void> loan_;
  data<std::byte> bytes_;
  const device& gpu_;
};

void anchor_storage(storage& store) {
  session& home = this_session();
  home.rt.anchor(store.bytes(), *store.place, caller);
  std::atomic<std::size_t>& total = home.anchored[static_cast<std::size_t>(store.place->index)];
  total += store.size;
  store.anchor = {&total, [size = store.size](std::atomic<std::size_t>* all) { *all -= size; }};
}

} // namespace

bool is_aligned(const raw_view& memory) noexcept {
  const std::int64_t alignment =
      size_of(is_gpu(*memory.place) ? memory.type : real_type(memory.type));
  const std::int64_t bits = reinterpret_cast<std::intptr_t>(memory.first);
  for (std::size_t d = 0; d < memory.rank(); ++d) {
    if (memory.shape[d] > 1 && memory.strides[d] % size_of(memory.type) != 0) return false;
  }
  return memory.size() == 0 || bits % alignment == 0;
}

array adopt(const raw_view& memory) {
  check_shape(memory.shape, memory.type);
  if (!is_aligned(memory)) throw value_error("the elements are not aligned in memory");
  if (memory.size() == 0) return allocate(row_major(memory.shape, memory.type), *memory.place);
  const byte_range extent = memory.extent();
  array result{memory, storage::make(*memory.place, static_cast<std::size_t>(extent.size())),
               memory.writable};
  result.offset = -extent.first;
  result.store->lender = memory.keeper;
  result.store->allocate();
  result.store->expose(memory.first + extent.first);
  return result;
}

raw_view lend(const array& x, CUstream_st* stream) {
  const storage_ref store = x.store;
  force_for_writing(*store);
  const device& place = *store->place;
  if (is_gpu(place) && !store->lender && !store->anchor) anchor_storage(*store);
  // From here on it is shared, so other threads leave its datum in place.
  raw_view lent{x, nullptr, &place, x.writable, store->loan.lock()};
  if (!lent.keeper) {
    lent.keeper = std::make_shared<const loan_record>(
        loan_record{store->bytes(), store->lender ? store->lender : store->anchor});
    store->loan = lent.keeper;
  }
  std::vector<data<std::byte>> data_in_use;
  for (const storage* const alias : store->aliases()) data_in_use.push_back(alias->bytes());
  data_in_use.push_back(store->bytes());

  if (is_gpu(place) && !store->lender)
    lent.keeper = std::make_shared<const gpu_borrower>(*store, std::move(lent.keeper));

  runtime& rt = this_session().rt;
  // The library that it came from works on the default stream.
  if (is_gpu(place) && store->lender) gpu::order_streams(place, nullptr, stream);
  std::byte* base = nullptr;
  for (const data<std::byte>& each : data_in_use) {
    take_turn(update(each), place, [&] {
      base = is_gpu(place) ? cuda::acquire(rt, update(each), place, stream, caller).data()
                           : rt.acquire(update(each), caller).data();
    });
  }
  store->expose(base);
  lent.first = store->size == 0 ? base : store->address() + std::exchange(lent.offset, 0);
  return lent;
}

} // namespace quiesce::arrays
