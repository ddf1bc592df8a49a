// Writes each value to operand 0. The source that includes this has defined `scatters` and
// `evaluate`. A thread reads all that it needs first, so that its loads are in flight together.

extern "C" __global__ void __launch_bounds__(block_threads) run(const arguments given) {
  constexpr long long nowhere = -0x7fffffffffffffffLL - 1;
  const index count = given.kept;
  const index first = index(blockIdx.x) * (block_threads * store_run) + threadIdx.x;
  value results[store_run];
  char* targets[store_run];
#pragma unroll
  for (int j = 0; j < store_run; ++j) {
    const index i = first + j * block_threads;
    if (i >= count) continue;
    const cursor place = moved<0, rank>(origin(given), given, i);
    long long offset = 0;
    results[j] = evaluate(given, place, offset);
    targets[j] = offset == nowhere ? nullptr : place.at[0] + offset;
  }
#pragma unroll
  for (int j = 0; j < store_run; ++j) {
    if (first + j * block_threads < count && (!scatters || targets[j]))
      *reinterpret_cast<value*>(targets[j]) = results[j];
  }
}
