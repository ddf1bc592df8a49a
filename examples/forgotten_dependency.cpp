// A bug that plain runs hide and `quiesce explore -- PROGRAM --forget` finds: two tasks share a
// variable that the runtime does not know of, and nothing says which comes first.
#include <quiesce/quiesce.hpp>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <string_view>

namespace qs = quiesce;

int main(int argc, char** argv) {
  const bool forget = argc > 1 && std::string_view(argv[1]) == "--forget";
  constexpr int count = 1'000'000;
  double price = 0;

  qs::runtime rt;
  const qs::data<double> amounts = rt.make<double>(count);
  const qs::data<double> total = rt.make<double>(1);

  // This task is first and short, so it is nearly always done in time without being waited for.
  const qs::event priced = rt.task().run([&price] { price = 2; });
  rt.task(qs::write(amounts)).run([](std::span<double> all) { std::ranges::fill(all, 1.0); });

  auto bill = rt.task(qs::read(amounts), qs::write(total));
  if (!forget) bill.after(priced);
  bill.run([&price](std::span<const double> all, std::span<double> sum) {
    const double amount = std::accumulate(all.begin(), all.end(), 0.0);
    sum[0] = amount * price;
  });

  const double result = rt.acquire(qs::read(total))[0];
  std::cout << "total: " << result << '\n';
  return result == 2.0 * count ? 0 : 1;
}
