// The rows of bench_data. Each prints its tables, and throws if a result is wrong.
#pragma once

namespace quiesce::bench {

struct settings {
  int threads = 0;
  int rounds = 7;
};

void reductions(const settings& given);
void parts(const settings& given);
void loop(const settings& given);
void quicksort(const settings& given);
void from_c(const settings& given);

} // namespace quiesce::bench
