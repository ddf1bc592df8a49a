// The programs whose traces test_ranks.py reads. They run on four ranks.
#include <quiesce/mpi.hpp>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

namespace qs = quiesce;
using namespace std::chrono_literals;

namespace {

qs::data<int> make_filled(qs::runtime& rt, std::size_t size, int rank, const char* name) {
  qs::data<int> made = rt.make<int>(size, qs::owner(rank));
  rt.task(qs::write(made)).name(name).run([](std::span<int> x) {
    std::this_thread::sleep_for(100ms); // The other ranks are waiting by then.
    std::ranges::fill(x, 1);
  });
  return made;
}

qs::event read_on(qs::runtime& rt, const qs::data<int>& x, int rank, const std::string& name) {
  return rt.task(qs::read(x)).on(qs::rank(rank)).name(name).run([](std::span<const int>) {});
}

void send_every_way(qs::runtime& rt) {
  const auto large = make_filled(rt, 250'000, 1, "make large");
  for (const int rank : {0, 2, 3}) read_on(rt, large, rank, "use large " + std::to_string(rank));
  read_on(rt, large, 2, "use large again");

  const auto small = make_filled(rt, 4, 3, "make small");
  const qs::event used = read_on(rt, small, 2, "use small");
  rt.task().on(qs::rank(0)).after(used).name("follow").run([] {});
  rt.task(qs::write(small)).on(qs::rank(1)).name("write afar").run([](std::span<int>) {});

  const auto viewed = rt.make<int>(1, qs::owner(2));
  if (const auto view = rt.acquire(qs::write(viewed), qs::rank(2))) (*view)[0] = 1;
  read_on(rt, viewed, 3, "use viewed");
  rt.wait();
}

void pass_around(qs::runtime& rt, int steps) {
  std::vector<qs::data<int>> cells;
  cells.reserve(4);
  for (int rank = 0; rank < 4; ++rank) cells.push_back(make_filled(rt, 1000, rank, "make"));
  for (std::size_t step = 0; step < static_cast<std::size_t>(steps); ++step) {
    rt.task(qs::read(cells[step % 4]), qs::update(cells[(step + 1) % 4]))
        .name("step")
        .run([](std::span<const int>, std::span<int>) {});
  }
  rt.wait();
}

void deadlock(qs::runtime& rt) {
  const auto x = make_filled(rt, 1, 1, "make");
  const auto view = rt.acquire(qs::update(x), qs::rank(1));
  read_on(rt, x, 0, "stuck");
  rt.wait();
}

} // namespace

int main(int /*count*/, char** arguments) try {
  const std::string_view mode = arguments[1];
  for (int left = mode == "twice" ? 2 : 1; left > 0; --left) {
    qs::runtime rt{{.cluster = qs::mpi::world()}};
    if (mode == "deadlock") deadlock(rt);
    mode == "messages" ? send_every_way(rt) : pass_around(rt, mode == "long" ? 4000 : 100);
    if (mode != "killed") continue;
    std::this_thread::sleep_for(1s);
    if (rt.rank() == 2) std::raise(SIGKILL);
  }
} catch (const qs::error& error) {
  std::printf("error: %s\n", error.what());
}
