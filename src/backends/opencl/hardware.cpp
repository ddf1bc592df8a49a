#include "backends/opencl/hardware.hpp"

#include "base/host/limits.hpp"
#include "base/loader/opencl_usm.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quiesce::opencl {
namespace {

constexpr cl_uint nvidia_vendor = 0x10de;
// From cl_khr_icd, cl_khr_device_uuid and cl_khr_pci_bus_info, which older headers lack.
constexpr cl_int platform_not_found = -1001;
constexpr cl_device_info device_uuid = 0x106A;
constexpr cl_device_info device_pci_bus_info = 0x410F;
// From OpenCL 2.1 and 3.0.
constexpr cl_device_info device_il_version = 0x105B;
constexpr cl_device_info device_generic_addresses = 0x1069;

bool has_spirv(cl_device_id device, std::string_view version) {
  if (!has_extension(device, "cl_khr_il_program") || version.starts_with("OpenCL 1.") ||
      property<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) != 64)
    return false;
  return text_property(device, device_il_version).find("SPIR-V_1.4") != std::string::npos &&
         (version.starts_with("OpenCL 2.") || property<cl_bool>(device, device_generic_addresses));
}

detail::gpu_identity identity_of(cl_device_id device) {
  const std::string extensions = text_property(device, CL_DEVICE_EXTENSIONS);
  detail::gpu_identity identity;
  if (extensions.find("cl_khr_device_uuid") != std::string::npos) {
    identity.uuid = property<std::array<char, 16>>(device, device_uuid);
  }
  if (extensions.find("cl_khr_pci_bus_info") != std::string::npos) {
    const auto address = property<std::array<int, 4>>(device, device_pci_bus_info);
    identity.pci = {address[0], address[1], address[2]};
  }
  return identity;
}

std::vector<cl_platform_id> platforms() {
  try {
    api();
  } catch (const device_error& error) {
    throw device_error(fmt::format("the OpenCL loader could not be opened: {}", error.what()));
  }
  cl_uint count = 0;
  const cl_int result = api().clGetPlatformIDs(0, nullptr, &count);
  if (result != platform_not_found) check(result, "counting the OpenCL drivers");
  if (count == 0) throw device_error("the OpenCL loader finds no driver");
  std::vector<cl_platform_id> all(count);
  check(api().clGetPlatformIDs(count, all.data(), nullptr), "listing the OpenCL drivers");
  return all;
}

std::vector<std::unique_ptr<hardware>> find_hardware() {
  std::vector<std::unique_ptr<hardware>> all;
  cl_int refusal = CL_DEVICE_NOT_FOUND;
  // One broken driver does not hide the devices of the others.
  for (cl_platform_id platform : platforms()) {
    cl_uint count = 0;
    cl_int result = api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    std::vector<cl_device_id> devices(result == CL_SUCCESS ? count : 0);
    if (!devices.empty()) {
      result = api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    }
    if (result == CL_SUCCESS) {
      for (cl_device_id each : devices) all.push_back(std::make_unique<hardware>(platform, each));
    } else if (result != CL_DEVICE_NOT_FOUND) {
      refusal = result;
    }
  }
  if (all.empty() && refusal != CL_DEVICE_NOT_FOUND) fail(refusal, "listing the OpenCL devices");
  if (all.empty()) throw device_error("no OpenCL driver has a device");
  // The GPUs go first, in their order. libstdc++ 12's stable_partition draws a warning from clang.
  for (auto each = all.begin(), others = each; each != all.end(); ++each) {
    if ((*each)->is_gpu) std::rotate(others++, each, each + 1);
  }
  return all;
}

} // namespace

hardware::hardware(cl_platform_id platform, cl_device_id device) : id(device), platform_(platform) {
  try {
    examine();
  } catch (const device_error& error) {
    obstacle = error.what();
  }
}

void hardware::examine() {
  const auto driver_name = [this](auto... rest) {
    return api().clGetPlatformInfo(platform_, CL_PLATFORM_NAME, rest...);
  };
  description = fmt::format("{} ({})", text_property(id, CL_DEVICE_NAME),
                            text_from(driver_name, "examining the device"));
  is_gpu = (property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  is_nvidia = property<cl_uint>(id, CL_DEVICE_VENDOR_ID) == nvidia_vendor;
  memory = property<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  // A CPU's driver counts the whole machine's memory.
  if ((property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0)
    memory = std::min(memory, host::memory_limit());
  works_on_waiters = !is_gpu && text_from(driver_name, "examining the device").starts_with("Intel");
  largest_buffer = property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (is_gpu) identity = identity_of(id);

  const std::string version = text_property(id, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    obstacle = fmt::format("it has {}, and 1.2 is needed", version);
  } else if (!property<cl_bool>(id, CL_DEVICE_AVAILABLE)) {
    obstacle = "its driver says that it is not available";
  }
  has_unified_memory = has_usm(id);
  takes_spirv = has_spirv(id, version);
}

cl_context hardware::context() {
  const std::lock_guard lock(mutex_);
  if (!context_) {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform_), 0};
    cl_int result = CL_SUCCESS;
    cl_context made = api().clCreateContext(properties.data(), 1, &id, nullptr, nullptr, &result);
    check(result, "making the device's context");
    context_ = made;
  }
  return context_;
}

bool hardware::adopt(cl_context own) {
  const std::lock_guard lock(mutex_);
  if (!context_) {
    check(api().clRetainContext(own), "adopting a context");
    context_ = own;
  }
  return context_ == own;
}

unique_queue hardware::make_queue(cl_command_queue_properties properties) {
  cl_int result = CL_SUCCESS;
  unique_queue queue(api().clCreateCommandQueue(context(), id, properties, &result));
  check(result, "making a command queue");
  return queue;
}

const std::vector<std::unique_ptr<hardware>>& all_hardware() {
  static const auto* const all = new std::vector(find_hardware()); // Exit still needs it.
  return *all;
}

} // namespace quiesce::opencl
