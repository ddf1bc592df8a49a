// Finds the NVIDIA GPUs, or the reason why there are none.
#include "backends/cuda/gpu.hpp"
#include "base/loader/cuda_api.hpp"
#include "base/process/fork_generation.hpp"
#include "engine/interfaces/builtin_backends.hpp"

#include <fmt/format.h>

#include <array>

namespace quiesce::cuda {
namespace {

std::vector<device_finding> none_because(std::string reason) {
  return {{"cuda", device_kind::cuda, false, std::move(reason)}};
}

device_finding examine(int ordinal) {
  device_finding found{fmt::format("cuda:{}", ordinal), device_kind::cuda, true, {}};
  CUdevice device = 0;
  std::array<char, 256> name{};
  int mode = 0;
  check(api().cuDeviceGet(&device, ordinal), "looking a device up");
  check(api().cuDeviceGetName(name.data(), name.size() - 1, device), "asking for its name");
  check(api().cuDeviceTotalMem(&found.memory, device), "asking for its memory");
  check(api().cuDeviceGetAttribute(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device),
        "asking for its compute mode");
  found.description = name.data();
  if (mode == CU_COMPUTEMODE_PROHIBITED) {
    found.usable = false;
    found.description += ": its compute mode is set to prohibited";
  }
  return found;
}

/// Loading it does not start it.
bool has_driver() { return shared_library::can_load(driver_file); }

std::vector<device_finding> search() {
  CUresult started = CUDA_SUCCESS;
  try {
    started = shared_library(driver_file).find<decltype(cuInit)>("cuInit")(0);
    api();
  } catch (const device_error& error) {
    return none_because(fmt::format("the NVIDIA driver could not be loaded: {}", error.what()));
  }
  try {
    check(started, "starting the NVIDIA driver");
    int count = 0;
    check(api().cuDeviceGetCount(&count), "counting the GPUs");
    std::vector<device_finding> all;
    all.reserve(static_cast<std::size_t>(count));
    for (int ordinal = 0; ordinal < count; ++ordinal) all.push_back(examine(ordinal));
    return all.empty() ? none_because("the NVIDIA driver sees no GPU") : all;
  } catch (const device_error& error) {
    return none_because(error.what());
  }
}

std::vector<device_finding> find() {
  static const unsigned generation = detail::fork_generation;
  static const auto* const found = new std::vector<device_finding>(search());
  if (generation != detail::fork_generation && found->front().name != "cuda") {
    return none_because("CUDA does not work in the child of a fork once the parent has started it");
  }
  return *found;
}

/// Whatever the driver will not say is left out.
detail::gpu_identity identity_of(int ordinal) {
  detail::gpu_identity identity;
  CUdevice device = 0;
  if (api().cuDeviceGet(&device, ordinal) != CUDA_SUCCESS) return identity;
  if (CUuuid uuid{}; api().cuDeviceGetUuid(&uuid, device) == CUDA_SUCCESS) {
    identity.uuid = std::to_array(uuid.bytes);
  }
  const auto ask = [device](int& value, CUdevice_attribute name) {
    return api().cuDeviceGetAttribute(&value, name, device) == CUDA_SUCCESS;
  };
  if (std::array<int, 3> pci{}; ask(pci[0], CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID) &&
                                ask(pci[1], CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) &&
                                ask(pci[2], CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)) {
    identity.pci = pci;
  }
  return identity;
}

} // namespace
} // namespace quiesce::cuda

namespace quiesce::detail {

backend_family cuda_family() {
  return {"cuda", cuda::find, cuda::make_gpu, true, cuda::has_driver};
}

std::vector<std::pair<std::string, gpu_identity>> cuda_identities() {
  std::vector<std::pair<std::string, gpu_identity>> all;
  int ordinal = 0;
  for (const device_finding& found : cuda::find()) {
    if (found.usable) all.emplace_back(found.name, cuda::identity_of(ordinal));
    ++ordinal;
  }
  return all;
}

} // namespace quiesce::detail
