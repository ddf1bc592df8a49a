// Programs for the limits and variables that job scripts set. surroundings_test.cpp runs them.
#include "support/waits.hpp"

#include <quiesce/quiesce.hpp>

#include <sched.h>

#include <atomic>
#include <cstdio>
#include <map>

namespace qs = quiesce;

namespace {

int own_cores() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof(mask), &mask);
  return CPU_COUNT(&mask);
}

template <std::size_t MiB> int fill_the_stack() {
  qs::runtime{}.task().run([] {
    std::array<volatile char, MiB << 20> work;
    for (std::size_t end = work.size(); end > 0; end -= 1024) work[end - 1] = 1;
    std::puts("filled");
  });
  return 0;
}

int count_cores() {
  qs::runtime rt;
  std::printf("%d threads", rt.threads());
  rt.task()
      .run([] {
        std::printf(", on %d cores", own_cores());
#pragma omp parallel num_threads(1)
        std::printf(", and %d in a region", own_cores());
      })
      .wait();
  return 0;
}

int run_out_of_threads() {
  std::atomic<bool> reported = false;
  qs::runtime rt{{.threads = 2, .stall = 0.1, .report = [&](std::string_view text) {
                    // On a slow host, the first reports come before the threads have run out.
                    if (text.find("refuses") != text.npos && !reported.exchange(true))
                      std::fwrite(text.data(), 1, text.size(), stdout);
                  }}};
  qs::promise gate(rt);
  std::atomic<int> finished = 0;
  for (int i = 0; i < 200; ++i) {
    rt.task().run([&finished, opened = gate.event()] {
      opened.wait();
      ++finished;
    });
  }
  qs::testing::until([&] { return reported || rt.wait_for(std::chrono::milliseconds(300)); });
  gate.complete();
  rt.wait();
  std::printf("%d finished\n", finished.load());
  return 0;
}

} // namespace

int main(int, char** arguments) {
  const std::map<std::string_view, int (*)()> programs{{"fill_6_MiB", fill_the_stack<6>},
                                                       {"fill_40_MiB", fill_the_stack<40>},
                                                       {"count_cores", count_cores},
                                                       {"run_out_of_threads", run_out_of_threads}};
  return programs.at(arguments[1])();
}
