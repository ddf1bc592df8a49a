// A shared library that uses runtimes of its own and of its host's, and is then unloaded.
#include "support/waits.hpp"

#include <quiesce/quiesce.hpp>

#include <atomic>

namespace qs = quiesce;

namespace {

struct private_error : std::exception {
  const char* what() const noexcept override { return "the plug-in's error"; }
};

struct count_on_release {
  void operator()(std::atomic<int>* count) const noexcept { ++*count; }
};
using counted = std::unique_ptr<std::atomic<int>, count_on_release>;

qs::runtime own{{.threads = 2, .devices = "cpu", .on_error = [](const std::exception_ptr&) {}}};
qs::group on_shared{qs::default_runtime()};

void fail() { throw private_error(); }

/// The host waits for nothing before `dlclose` returns, so any wait is part of the unloading.
void fail_during_unloading(const qs::runtime& rt) {
  qs::testing::until_waiting(rt);
  fail();
}

struct farewell {
  qs::runtime* host = nullptr;
  ~farewell() {
    if (!host) return;
    host->task().run([rt = host] { rt->task().run([rt] { fail_during_unloading(*rt); }); });
  }
} at_unloading;

/// The host's function, which is given one of the plug-in's to run in a task.
using callback_taker = std::function<void(void (*)())>;

struct last_callback {
  const callback_taker* host = nullptr;
  ~last_callback() {
    if (host) (*host)(fail);
  }
} callback_at_unloading;

} // namespace

#pragma GCC visibility push(default)
extern "C" {

void start_work(std::atomic<int>* finished) {
  const auto count = [finished](const qs::runtime& rt) {
    qs::testing::until_waiting(rt);
    ++*finished;
  };
  own.task().run([count] { count(own); });
  qs::default_runtime().task().in(on_shared).run([count] { count(qs::default_runtime()); });
}

void fail_after(qs::runtime* rt, const qs::event* gate) {
  rt->task().after(*gate).run([] { fail(); });
}

void fail_in_own_group() {
  qs::default_runtime().task().in(on_shared).run([] {
    qs::default_runtime().task().run([] { fail_during_unloading(qs::default_runtime()); });
  });
}

void fail_in_own_runtime(qs::event* task) {
  *task = own.task().run([] { fail(); });
}

void fail_in_local_runtime(qs::event* task) {
  qs::runtime local{{.devices = "cpu", .on_error = [](const std::exception_ptr&) {}}};
  *task = local.task().run([] { fail(); });
}

void fail_in_leaked_runtime(qs::runtime** made) {
  *made = new qs::runtime({.devices = "cpu"});
  (*made)->task().run([rt = *made] { fail_during_unloading(*rt); });
}

void fail_when_unloaded(qs::runtime* rt) { at_unloading.host = rt; }

void give_callback(const callback_taker* host) { (*host)(fail); }

void give_callback_when_unloaded(const callback_taker* host) { callback_at_unloading.host = host; }

void fail_own_promise(qs::event* failed) {
  qs::promise open(own);
  open.fail(std::make_exception_ptr(private_error()));
  *failed = open.event();
}

void fail_promise(qs::promise* open) { open->fail(std::make_exception_ptr(private_error())); }

void make_data(qs::runtime* rt, qs::data<int>* made) { *made = rt->make<int>(1); }

void make_object(qs::runtime* rt, std::atomic<int>* destroyed, std::shared_ptr<void>* made) {
  *made = std::make_shared<qs::object<counted>>(rt->make_object(counted(destroyed)));
}
}
#pragma GCC visibility pop
