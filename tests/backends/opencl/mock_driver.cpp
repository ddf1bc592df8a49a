// An OpenCL driver that only lists devices: a CPU, a GPU, the same GPU again, and one that is too
// old.
#include <CL/cl_icd.h>

#include <array>
#include <cstring>
#include <string_view>

namespace {

/// The loader expects every object to start with the driver's functions.
struct object {
  const cl_icd_dispatch* functions;
  const char* name;
  const char* version = "OpenCL 1.2";
  cl_device_type type = CL_DEVICE_TYPE_GPU;
  cl_uint bus = 0;
};

cl_icd_dispatch functions{};
object platform{&functions, "Mock"};
std::array devices{object{&functions, "processor", "OpenCL 1.2", CL_DEVICE_TYPE_CPU},
                   object{&functions, "card", "OpenCL 3.0", CL_DEVICE_TYPE_GPU, 1},
                   object{&functions, "card again", "OpenCL 1.2", CL_DEVICE_TYPE_GPU, 1},
                   object{&functions, "relic", "OpenCL 1.1", CL_DEVICE_TYPE_GPU, 2}};

struct reply {
  std::size_t room;
  void* value;
  std::size_t* size;

  cl_int bytes(const void* first, std::size_t count) const {
    if (value && count > room) return CL_INVALID_VALUE;
    if (value) std::memcpy(value, first, count);
    if (size) *size = count;
    return CL_SUCCESS;
  }
  cl_int text(const char* words) const { return bytes(words, std::strlen(words) + 1); }
  template <class T> cl_int plain(T number) const { return bytes(&number, sizeof number); }
};

cl_int platform_info(cl_platform_id, cl_platform_info name, std::size_t room, void* value,
                     std::size_t* size) {
  return reply{room, value, size}.text(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                                       : name == CL_PLATFORM_VERSION  ? platform.version
                                                                      : platform.name);
}

cl_int device_ids(cl_platform_id, cl_device_type type, cl_uint room, cl_device_id* ids,
                  cl_uint* count) {
  cl_uint found = 0;
  for (object& each : devices) {
    if ((each.type & type) == 0) continue;
    if (found < room) ids[found] = reinterpret_cast<cl_device_id>(&each);
    ++found;
  }
  if (count) *count = found;
  return found > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int device_info(cl_device_id id, cl_device_info name, std::size_t room, void* value,
                   std::size_t* size) {
  constexpr cl_device_info pci_bus_info = 0x410F;
  const object& device = *reinterpret_cast<const object*>(id);
  const reply with{room, value, size};
  switch (name) {
  case CL_DEVICE_NAME: return with.text(device.name);
  case CL_DEVICE_VERSION: return with.text(device.version);
  case CL_DEVICE_EXTENSIONS: return with.text("cl_khr_pci_bus_info");
  case CL_DEVICE_TYPE: return with.plain(device.type);
  case CL_DEVICE_VENDOR_ID:
  case CL_DEVICE_AVAILABLE: return with.plain(cl_uint{1});
  case CL_DEVICE_GLOBAL_MEM_SIZE:
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return with.plain(cl_ulong{1} << 30);
  case pci_bus_info: return with.plain(std::array<cl_uint, 4>{0, device.bus, 0, 0});
  default: return CL_INVALID_VALUE;
  }
}

cl_context refuse_context(const cl_context_properties*, cl_uint, const cl_device_id*,
                          void (*)(const char*, const void*, std::size_t, void*), void*,
                          cl_int* result) {
  *result = CL_DEVICE_NOT_AVAILABLE;
  return nullptr;
}

cl_int platform_ids(cl_uint room, cl_platform_id* ids, cl_uint* count) {
  functions.clGetPlatformInfo = platform_info;
  functions.clGetDeviceIDs = device_ids;
  functions.clGetDeviceInfo = device_info;
  functions.clCreateContext = refuse_context;
  if (room > 0) ids[0] = reinterpret_cast<cl_platform_id>(&platform);
  if (count) *count = 1;
  return CL_SUCCESS;
}

} // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  const std::string_view wanted = name;
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(platform_ids);
  return wanted == "clGetPlatformInfo" ? reinterpret_cast<void*>(platform_info) : nullptr;
}
