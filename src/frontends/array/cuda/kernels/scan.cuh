// Running folds along rows, in place. A short row takes one thread. A long one is cut into tiles:
// each is scanned alone, and takes in the scanned totals of those before it in a later launch. The
// source that includes this has defined `value` and `combine`.

struct arguments {
  value* elements;
  value* tile_totals;
  long long rows;
  long long length;
  scan_phase phase;
};

value scan_in_order(value* first, int count) {
  value total = first[0];
  for (int i = 1; i < count; ++i) first[i] = total = combine(total, first[i]);
  return total;
}

// Returns the total, in the first thread at least.
value scan_tile_of(value* tile, int count) {
  __shared__ value held[scan_tile];
  __shared__ value totals[block_threads];
  const int t = threadIdx.x;
  for (int i = t; i < count; i += block_threads) held[i] = tile[i];
  __syncthreads();
  const int own = min(count - t * scan_run, scan_run);
  value total{};
  if (own > 0) totals[t] = total = scan_in_order(held + t * scan_run, own);
  __syncthreads();
  for (int reach = 1; reach < block_threads; reach *= 2) {
    if (own > 0 && t >= reach) total = combine(totals[t - reach], total);
    __syncthreads();
    if (own > 0) totals[t] = total;
    __syncthreads();
  }
  for (int i = t; i < count; i += block_threads)
    tile[i] = i < scan_run ? held[i] : combine(totals[i / scan_run - 1], held[i]);
  return totals[(count - 1) / scan_run];
}

// The whole block moves each tile of a row, and its first thread combines the elements.
void scan_long_row_in_order(value* row, long long length) {
  constexpr long long tile = 2 * block_threads;
  __shared__ value staged[tile];
  value before{};
  for (long long start = 0; start < length; start += tile) {
    const int count = min(length - start, tile);
    for (int i = threadIdx.x; i < count; i += block_threads) staged[i] = row[start + i];
    __syncthreads();
    if (threadIdx.x == 0) {
      if (start > 0) staged[0] = combine(before, staged[0]);
      before = scan_in_order(staged, count);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += block_threads) row[start + i] = staged[i];
  }
}

extern "C" __global__ void __launch_bounds__(block_threads) run(const arguments given) {
  if (given.phase == scan_phase::whole_rows) {
    const long long row = static_cast<long long>(blockIdx.x) * block_threads + threadIdx.x;
    if (row < given.rows) scan_in_order(given.elements + row * given.length, given.length);
    return;
  }
  if (given.phase == scan_phase::in_order) {
    scan_long_row_in_order(given.elements + blockIdx.x * given.length, given.length);
    return;
  }
  const long long tiles = (given.length + scan_tile - 1) / scan_tile;
  const long long start = blockIdx.x % tiles * scan_tile;
  value* const tile = given.elements + blockIdx.x / tiles * given.length + start;
  const int count = min(given.length - start, static_cast<long long>(scan_tile));
  if (given.phase == scan_phase::tiles) {
    const value total = scan_tile_of(tile, count);
    if (given.tile_totals && threadIdx.x == 0) given.tile_totals[blockIdx.x] = total;
  } else if (start > 0) {
    const value before = given.tile_totals[blockIdx.x - 1];
    for (int i = threadIdx.x; i < count; i += block_threads) tile[i] = combine(before, tile[i]);
  }
}
