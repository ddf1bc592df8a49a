// One round of a stable merge sort along rows. Each thread finds where its key belongs in the
// neighbouring run of `width`.

struct arguments {
  const math::word* keys;
  const long long* order; // Null in the first round.
  math::word* merged_keys;
  long long* merged_order;
  long long count;
  long long length;
  long long width;
};

extern "C" __global__ void __launch_bounds__(block_threads) run(const arguments given) {
  const long long i = static_cast<long long>(blockIdx.x) * block_threads + threadIdx.x;
  if (i >= given.count) return;
  const long long column = i % given.length;
  const long long own = column & -given.width;
  const long long other = own ^ given.width;
  const long long size = min(given.length - other, given.width);
  const math::word* const run = given.keys + (i - column) + other;
  const math::word key = given.keys[i];
  const long long before = other < own ? math::count_before<true>(run, size, key)
                                       : math::count_before<false>(run, size, key);
  const long long target = i - (own & given.width) + before;
  given.merged_keys[target] = key;
  given.merged_order[target] = given.order ? given.order[i] : column;
}
