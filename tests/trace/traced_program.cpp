// The programs whose traces test_trace.py reads.
#include "support/simulated_device.hpp"

#include <csignal>
#include <cstdio>
#include <thread>

namespace qs = quiesce;
using namespace std::chrono_literals;

namespace {

constexpr auto nothing = [](auto&&...) {};

void diamond() {
  const qs::sim::machine machine;
  qs::runtime rt{{.threads = 2, .devices = "sim:0"}};
  const auto x = rt.make<int>(1000);
  const auto y = rt.make<int>(10);
  x.name("x");
  // It has ended before the rest is submitted, and still gets its arrows.
  rt.task(qs::write(x)).name("top").run(nothing).wait();
  rt.task(qs::read(x)).name("left").priority(2).run(nothing);
  const auto slow = [](auto...) { std::this_thread::sleep_for(20ms); };
  const qs::event right =
      qs::sim::with_kernel(rt.task(qs::read(x), qs::write(y)).name("right"), slow).submit();
  rt.task(qs::update(x), qs::read(y)).name("bottom").run(nothing);
  rt.task()
      .after(right)
      .name("\"quoted\" <script> \\ \n caf\xc3\xa9 \xff\xed\xa0\x80")
      .run(nothing);
  qs::runtime second{{.devices = "cpu"}};
  second.task().after(right).name("elsewhere").run(nothing);
}

void killed() {
  qs::runtime rt{{.devices = "cpu"}};
  const auto x = rt.make<int>(1);
  for (int i = 0; i < 5000; ++i) rt.task(qs::write(x)).run(nothing);
  rt.wait();
  std::raise(SIGKILL);
}

} // namespace

int main(int, char** arguments) try {
  std::string_view(arguments[1]) == "diamond" ? diamond() : killed();
} catch (const qs::error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
