// A shared library with a global runtime, which still has work pending when it is unloaded.
#include <quiesce/quiesce.hpp>

#include <atomic>
#include <thread>

namespace {

quiesce::runtime own{{.threads = 2, .devices = "cpu"}};
quiesce::group on_shared{quiesce::default_runtime()};

} // namespace

extern "C" [[gnu::visibility("default")]] void start_work(std::atomic<int>* finished) {
  const auto count = [finished] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ++*finished;
  };
  own.task().run(count);
  quiesce::default_runtime().task().in(on_shared).run(count);
}
