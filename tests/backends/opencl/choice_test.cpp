// Which OpenCL devices a runtime gets, and when the drivers are loaded.
#include "backends/opencl/fixture.hpp"
#include "backends/opencl/gpu_nodes.hpp"
#include "engine/api/backends.hpp"
#include "engine/interfaces/builtin_backends.hpp"
#include "support/scratch_folder.hpp"

#include <dlfcn.h>
#include <sys/wait.h>

#include <fstream>

namespace quiesce::testing {
namespace {

using ::testing::ElementsAre;
namespace fs = std::filesystem;

bool loader_is_open() { return dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD) != nullptr; }

std::vector<std::string> opencl_devices_for(const std::optional<std::string>& list) {
  std::vector<std::string> names;
  for (const auto& each :
       detail::choose_devices(detail::backend_families(), list, "the list").devices) {
    if (each.identity.kind == device_kind::opencl) names.push_back(each.identity.name);
  }
  return names;
}

void use_only_drivers_in(const char* folder) {
  unsetenv("OCL_ICD_FILENAMES");
  setenv("OCL_ICD_VENDORS", folder, 1);
}

/// Its cases choose the drivers, so they must not load any before that.
class OpenClChoice : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  void SetUp() override {
    void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!loader) return target::require();
    dlclose(loader);
  }
};

TEST_F(OpenClChoice, GpusComeFirstAndEachIsUsedOnceUnlessNamed) {
  in_a_new_process([] {
    use_only_drivers_in(QUIESCE_MOCK_VENDORS);
    EXPECT_THAT(opencl_devices_for("cpu,opencl"), ElementsAre("opencl:0"));
    EXPECT_THAT(opencl_devices_for("opencl:3,opencl:1"), ElementsAre("opencl:3", "opencl:1"));
    const std::vector<device_finding> found = detail::opencl_family().find();
    ASSERT_EQ(found.size(), 4);
    EXPECT_EQ(found[0].description, "card (Mock)");
    EXPECT_EQ(found[1].same_as, "opencl:0");
    EXPECT_FALSE(found[3].is_gpu);

    // What the default does on a machine that has the device nodes.
    detail::backend_family present = detail::opencl_family();
    present.worth_finding = nullptr;
    if (opencl_devices_for(std::nullopt).empty()) detail::register_family(present);
    EXPECT_THAT(opencl_devices_for(std::nullopt), ElementsAre("opencl:0"));
  });
}

TEST_F(OpenClChoice, ADeviceThatCannotBeUsedIsExplained) {
  in_a_new_process([] {
    use_only_drivers_in(QUIESCE_MOCK_VENDORS);
    EXPECT_THAT([] { opencl_devices_for("opencl:2"); },
                ThrowsMessage<usage_error>(HasSubstr("it has OpenCL 1.1, and 1.2 is needed")));
    EXPECT_THAT([] { opencl_devices_for("opencl:4"); },
                ThrowsMessage<usage_error>(HasSubstr("the last is opencl:3")));
    checked_runtime rt{{.devices = "opencl:0"}};
    EXPECT_THAT([&] { rt.task().opencl(nothing).submit().wait(); },
                ThrowsMessage<device_error>(HasSubstr("CL_DEVICE_NOT_AVAILABLE")));
    until([&] { return rt.has_report(); });
    EXPECT_THAT(rt.take_reports(), HasSubstr("opencl:0 was lost"));
  });
}

TEST_F(OpenClChoice, ALoaderWithoutDriversIsExplained) {
  in_a_new_process([] {
    use_only_drivers_in("/nonexistent/");
    EXPECT_THAT([] { opencl_devices_for("opencl"); },
                ThrowsMessage<usage_error>(HasSubstr("finds no driver")));
    EXPECT_THAT(opencl_devices_for(std::nullopt), ElementsAre());
  });
}

TEST_F(OpenClChoice, TheLoaderIsOpenedOnlyIfADeviceMayComeOfIt) {
  in_a_new_process([] {
    const runtime on_cpu({.devices = "cpu"});
    EXPECT_FALSE(loader_is_open());
    opencl_devices_for(std::nullopt);
    if (const auto nodes = opencl::find_gpu_nodes(); !nodes.nvidia) {
      EXPECT_EQ(loader_is_open(), nodes.others);
    }
    find_devices();
    EXPECT_TRUE(loader_is_open());
  });
}

TEST(OpenClNodes, TellNvidiasGpusFromOthers) {
  const scratch_folder folder;
  const fs::path root = folder / "root";
  const auto found = [&root] {
    const opencl::gpu_nodes nodes = opencl::find_gpu_nodes(root);
    return std::pair(nodes.nvidia, nodes.others);
  };
  const auto add = [&root](const std::string& node, const std::string& driver) {
    fs::create_directories(root / "dev/dri");
    fs::create_directories(root / "sys/class/drm" / node / "device");
    std::ofstream(root / "dev/dri" / node).flush();
    fs::create_symlink("../drivers/" + driver, root / "sys/class/drm" / node / "device/driver");
  };
  EXPECT_EQ(found(), std::pair(false, false));
  add("card0", "ast"); // A server's console, which cannot compute.
  EXPECT_EQ(found(), std::pair(false, false));
  add("renderD128", "nvidia");
  EXPECT_EQ(found(), std::pair(true, false));
  add("renderD129", "i915");
  EXPECT_EQ(found(), std::pair(true, true));
  fs::remove_all(root / "dev/dri");
  std::ofstream(root / "dev/kfd").flush();
  EXPECT_EQ(found(), std::pair(false, true));
}

TEST_F(OpenCl, AGpuThatCudaDrivesIsNotUsedTwice) {
  const device_finding found = target::finding();
  if (detail::cuda_identities().empty() || found.description.find("NVIDIA") == std::string::npos) {
    GTEST_SKIP() << "not applicable: " << one << " is not a GPU that CUDA drives";
  }
  EXPECT_THAT(found.same_as, ::testing::StartsWith("cuda:"));
  EXPECT_THAT(opencl_devices_for(std::nullopt), Not(::testing::Contains(one)));
  EXPECT_THAT(opencl_devices_for("opencl,cuda"), Not(::testing::Contains(one)));
  EXPECT_THAT(opencl_devices_for("opencl"), ::testing::Contains(one));
}

TEST_F(OpenCl, AForkedChildIsToldThatItHasNoDevice) {
  checked_runtime rt{{.devices = one}};
  const data<int> x = make_value(rt, 0);
  const auto slowly_add_one = [](opencl::context& c, opencl::array<int> v) {
    target::dawdle(c, 10ms);
    target::apply(c, {fold::add, 1}, opencl::array<int>(), v);
  };
  rt.task(update(x)).opencl(slowly_add_one).submit().wait();
  std::atomic<bool> launched = false;
  std::atomic<bool> forked = false;
  const auto across_the_fork = [&](opencl::context& c, opencl::array<int> v) {
    slowly_add_one(c, v);
    launched = true;
    until_set(forked);
  };
  rt.task(update(x)).opencl(across_the_fork).submit();
  until_set(launched);
  const pid_t child = fork();
  if (child == 0) {
    const device_finding found = detail::opencl_family().find().front();
    _exit(!found.usable && found.description.find("fork") != std::string::npos ? 0 : 1);
  }
  forked = true;
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(value_of(rt, x), 2);
}

} // namespace
} // namespace quiesce::testing
