// A block folds one piece for each of some outputs, with `lanes` threads to an output. The source
// that includes this has defined `across`, `outer_rank`, `in_order`, `fetch`, `evaluate` and
// `combine`.

extern "C" __global__ void __launch_bounds__(block_threads) run(const arguments given) {
  __shared__ value totals[block_threads];
  const unsigned lanes = given.lanes;
  const unsigned width = block_threads / lanes;
  // Neighbouring threads read neighbouring elements.
  const unsigned lane = across ? threadIdx.x / width : threadIdx.x % lanes;
  const unsigned column = across ? threadIdx.x % width : threadIdx.x / lanes;
  const unsigned groups = (index(given.kept) + width - 1) / width;
  const unsigned piece = blockIdx.x / groups;
  const index output = index(blockIdx.x % groups) * width + column;
  const bool exists = output < given.kept;

  constexpr int kept_first = across ? outer_rank : 0;
  constexpr int kept_last = across ? rank : outer_rank;
  constexpr int folded_first = across ? 0 : outer_rank;
  constexpr int folded_last = across ? outer_rank : rank;
  const cursor row = moved<kept_first, kept_last>(origin(given), given, output);
  const auto element = [&](index i) {
    long long unused = 0;
    const cursor place = moved<folded_first, folded_last>(row, given, i);
    return evaluate(given, place, fetch(place), unused);
  };

  value total = *reinterpret_cast<const value*>(given.constant[constants]);
  if constexpr (in_order) {
    // There is one piece. All lanes fetch its elements, and the first combines them.
    for (long long first = 0; first < given.folded; first += lanes) {
      const unsigned count = min(given.folded - first, given.lanes);
      if (exists && lane < count) totals[threadIdx.x] = element(first + lane);
      __syncthreads();
      for (unsigned j = 0; exists && lane == 0 && j < count; ++j)
        total = combine(total, totals[threadIdx.x + j * (across ? width : 1)]);
      __syncthreads();
    }
  } else if (exists) {
    const index last = min((piece + 1) * given.piece, given.folded);
    index i = piece * given.piece + lane;
    for (; i + (fold_run - 1) * lanes < last; i += fold_run * lanes) {
      value found[fold_run];
#pragma unroll
      for (int j = 0; j < fold_run; ++j) found[j] = element(i + j * lanes);
#pragma unroll
      for (int j = 1; j < fold_run; ++j) found[0] = combine(found[0], found[j]);
      total = combine(total, found[0]);
    }
#pragma unroll 1
    for (; i < last; i += lanes) total = combine(total, element(i));
  }

  for (unsigned half = in_order ? 0 : lanes / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) totals[threadIdx.x] = total;
    __syncthreads();
    if (lane < half) total = combine(total, totals[threadIdx.x + half * (across ? width : 1)]);
  }
  if (exists && lane == 0)
    reinterpret_cast<value*>(given.first[0])[piece * given.kept + output] = total;
}
