// Nothing that a plug-in leaves in a runtime points into code that has been unloaded.
#include <quiesce/quiesce.hpp>

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

namespace quiesce::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const auto throws_its_error = ThrowsMessage<std::exception>(HasSubstr("the plug-in's error"));

/// Each test has a copy of its own, since one that has been pinned stays.
class Unloading : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  Unloading() { std::filesystem::copy_file(QUIESCE_PLUGIN, path_); }
  ~Unloading() override { std::filesystem::remove(path_); }

  /// Loads the plug-in, calls one of its functions, and closes it.
  template <class... Arguments> void visit(const char* name, Arguments*... arguments) {
    void* const plugin = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(plugin, nullptr) << dlerror();
    reinterpret_cast<void (*)(Arguments*...)>(dlsym(plugin, name))(arguments...);
    ASSERT_EQ(dlclose(plugin), 0);
  }
  bool is_loaded() const { return dlopen(path_.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr; }

  runtime rt{{.devices = "cpu"}};

private:
  const std::filesystem::path path_ =
      std::filesystem::temp_directory_path() /
      (::testing::UnitTest::GetInstance()->current_test_info()->name() + std::to_string(getpid()));
};

TEST_F(Unloading, APluginIsLoadedAndUnloadedWithWorkPending) {
  std::atomic<int> finished = 0;
  for (int round = 1; round <= 100; ++round) {
    visit("start_work", &finished);
    ASSERT_FALSE(is_loaded());
    ASSERT_EQ(finished, 2 * round);
  }
}

TEST_F(Unloading, ATaskOnTheHostsRuntimeStartsAndFailsAfterwards) {
  promise gate(rt);
  const event opened = gate.event();
  visit("fail_after", &rt, &opened);
  EXPECT_THAT(rt.report(), HasSubstr("Unfinished tasks: 1"));
  gate.complete();
  EXPECT_THAT([&] { rt.wait(); }, throws_its_error);
}

TEST_F(Unloading, TheErrorOfItsGroupPassesToTheRuntime) {
  visit("fail_in_own_group");
  EXPECT_FALSE(is_loaded());
  EXPECT_THAT([] { default_runtime().wait(); }, throws_its_error);
}

TEST_F(Unloading, AnEventOutlivesItsRuntime) {
  event task;
  visit("fail_in_own_runtime", &task);
  EXPECT_FALSE(is_loaded());
  EXPECT_THAT([&] { task.wait(); }, throws_its_error);
  visit("fail_own_promise", &task);
  EXPECT_THAT([&] { task.wait(); }, throws_its_error);
  visit("fail_in_local_runtime", &task);
  EXPECT_THAT([&] { task.wait(); }, throws_its_error);
}

TEST_F(Unloading, ARuntimeThatItNeverEndsHasItsWorkFinished) {
  runtime* made = nullptr;
  visit("fail_in_leaked_runtime", &made);
  const std::unique_ptr<runtime> taken(made);
  EXPECT_FALSE(is_loaded());
  EXPECT_THAT([&] { taken->wait(); }, throws_its_error);
}

TEST_F(Unloading, ItsDestructorSubmitsToTheHostWithoutWaiting) {
  visit("fail_when_unloaded", &rt);
  EXPECT_THAT([&] { rt.wait(); }, throws_its_error);
}

TEST_F(Unloading, TheHostKeepsItLoadedForATaskThatCallsIt) {
  promise gate(rt);
  const std::function<void(void (*)())> take = [&](void (*callback)()) {
    const event task = rt.task().after(gate.event()).run([callback] { callback(); });
    EXPECT_TRUE(keep_loaded(rt, reinterpret_cast<const void*>(callback), task));
  };
  visit("give_callback", &take);
  EXPECT_TRUE(is_loaded());
  gate.complete();
  EXPECT_THAT([&] { rt.wait(); }, throws_its_error);
}

TEST_F(Unloading, ItWaitsForATaskOfTheHostsThatCameTooLateToKeepItLoaded) {
  promise gate(rt);
  event task;
  std::jthread opener;
  const std::function<void(void (*)())> take = [&](void (*callback)()) {
    task = rt.task().after(gate.event()).run([callback] { EXPECT_ANY_THROW(callback()); });
    EXPECT_FALSE(keep_loaded(rt, reinterpret_cast<const void*>(callback), task));
    opener = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested() && rt.report().find("dlclose") == std::string::npos)
        std::this_thread::yield();
      gate.complete();
    });
  };
  visit("give_callback_when_unloaded", &take);
  EXPECT_EQ(task.status(), status::done);
  EXPECT_FALSE(is_loaded());
}

TEST_F(Unloading, APromiseKeepsTheErrorThatItWasGiven) {
  promise open(rt);
  visit("fail_promise", &open);
  EXPECT_THAT([&] { open.event().wait(); }, throws_its_error);
}

TEST_F(Unloading, AnErrorStillNamesTheLineThatMadeTheData) {
  data<int> unwritten;
  visit("make_data", &rt, &unwritten);
  EXPECT_FALSE(is_loaded());
  EXPECT_THAT([&] { rt.task(read(unwritten)).run([](auto) {}); },
              ThrowsMessage<usage_error>(HasSubstr("plugin.cpp")));
}

TEST_F(Unloading, AnObjectIsDestroyedAfterwards) {
  std::atomic<int> destroyed = 0;
  std::shared_ptr<void> object;
  visit("make_object", &rt, &destroyed, &object);
  object.reset();
  rt.wait();
  EXPECT_EQ(destroyed, 1);
}

} // namespace
} // namespace quiesce::testing
