// Small programs for `quiesce explore` to judge: `mistakes NAME` forgets one dependency, and
// `mistakes NAME fixed` does not. Each prints a number and leaves it unchecked.
#include <quiesce/quiesce.hpp>

#include <atomic>
#include <iostream>
#include <map>
#include <string_view>

namespace {

namespace qs = quiesce;

/// What tasks share without telling the runtime. Atomic, so that the only fault is the order.
std::atomic<int> shared{0};

qs::data<int> zero(qs::runtime& rt) {
  qs::data<int> made = rt.make<int>(1);
  rt.acquire(qs::write(made))[0] = 0;
  return made;
}

void increment(qs::runtime& rt, const qs::data<int>& counter, int times) {
  for (int i = 0; i < times; ++i)
    rt.task(qs::update(counter)).run([](std::span<int> c) { ++c[0]; });
}

int missing_after(qs::runtime& rt, bool fixed) {
  const qs::event first = rt.task().run([] { shared = 1; });
  rt.task().after(fixed ? first : qs::event{}).run([] { shared = shared * 2; });
  rt.wait();
  return shared;
}

int missing_read(qs::runtime& rt, bool fixed) {
  const qs::data<int> token = zero(rt);
  const qs::data<int> result = zero(rt);
  rt.task(qs::update(token)).run([](auto) { shared = 1; });
  if (fixed) {
    rt.task(qs::write(result), qs::read(token)).run([](auto r, auto) { r[0] = shared; });
  } else {
    rt.task(qs::write(result)).run([](auto r) { r[0] = shared; });
  }
  return rt.acquire(qs::read(result))[0];
}

int missing_write(qs::runtime& rt, bool fixed) {
  const qs::data<int> token = zero(rt);
  const qs::data<int> result = zero(rt);
  rt.task(qs::read(token), qs::write(result)).run([](auto, auto r) { r[0] = shared; });
  const auto overwrite = [](auto) { shared = 1; };
  if (fixed) {
    rt.task(qs::update(token)).run(overwrite);
  } else {
    rt.task(qs::read(token)).run(overwrite);
  }
  rt.wait();
  return rt.acquire(qs::read(result))[0];
}

int missing_wait(qs::runtime& rt, bool fixed) {
  const qs::event set = rt.task().run([] { shared = 1; });
  const qs::data<int> counter = zero(rt);
  increment(rt, counter, 10);
  const int count = rt.acquire(qs::read(counter))[0];
  if (fixed) set.wait();
  return count + shared;
}

int broken_chain(qs::runtime& rt, bool fixed) {
  qs::event previous;
  for (int link = 0; link < 1000; ++link) {
    if (link == 617 && !fixed) previous = {};
    previous = rt.task().after(previous).run([link] { shared = ((shared * 31) + link) % 1000003; });
  }
  rt.wait();
  return shared;
}

/// If the second task looks too early, the promise is never kept.
int hang(qs::runtime& rt, bool fixed) {
  qs::promise ready(rt);
  const qs::event first = rt.task().run([] { shared = 1; });
  rt.task().after(fixed ? first : qs::event{}).run([&ready] {
    if (shared == 1) ready.complete();
  });
  const qs::event done = ready.event();
  const qs::event last = rt.task().after(done).name("finish").run([] {});
  last.wait();
  rt.wait();
  return shared;
}

} // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, int (*)(qs::runtime&, bool)> programs{
      {"after", missing_after}, {"read", missing_read},  {"write", missing_write},
      {"wait", missing_wait},   {"chain", broken_chain}, {"hang", hang}};
  if (argc < 2 || !programs.contains(argv[1])) return 2;
  qs::runtime rt;
  std::cout << programs.at(argv[1])(rt, argc > 2) << '\n';
}
