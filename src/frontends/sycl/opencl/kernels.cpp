#include "frontends/sycl/opencl/kernels.hpp"

#include <fmt/format.h>

#include <cstring>

namespace sycl::detail::opencl {
namespace {

/// Null if the pass for SPIR-V has not made it.
const spirv::kernel_code* code_of(const spirv::entry& kernel) noexcept {
  for (const spirv::kernel_code* each : {kernel.file->own, kernel.file->linked}) {
    for (; each && each->name; ++each) {
      if (std::strcmp(each->name, kernel.name) == 0) return each;
    }
  }
  return nullptr;
}

const spirv::built_kernel* find_built(const spirv::entry& kernel, const hardware& device) noexcept {
  const spirv::built_kernel* each = kernel.built.load(std::memory_order_acquire);
  while (each && each->device != &device) each = each->next;
  return each;
}

quiesce::opencl::unique_program program_of(const spirv::kernel_code& code, const hardware& device) {
  cl_int result = CL_SUCCESS;
  quiesce::opencl::unique_program program(
      more_api().program_with_il(device.context(), code.words, code.bytes, &result));
  check(result, "loading its SPIR-V");
  const bool can_round =
      std::ranges::count(device.info.fp_config, info::fp_config::correctly_rounded_divide_sqrt) > 0;
  result = api().clBuildProgram(program.get(), 1, &device.id,
                                can_round ? "-cl-fp32-correctly-rounded-divide-sqrt" : "", nullptr,
                                nullptr);
  if (result == CL_SUCCESS) return program;
  const auto log = [&](auto... rest) {
    return api().clGetProgramBuildInfo(program.get(), device.id, CL_PROGRAM_BUILD_LOG, rest...);
  };
  throw quiesce::device_error(quiesce::opencl::name_of(result) + '\n' +
                              quiesce::opencl::text_from(log, "asking why it does not build"));
}

} // namespace

std::string obstacle_to(const spirv::entry* kernel, const hardware& device) {
  if (!kernel) return "has no SPIR-V; compile its file with quiesce-c++ --gpu spirv";
  if (find_built(*kernel, device)) return {};
  const spirv::kernel_code* const code = code_of(*kernel);
  if (!code) {
    return "is not in its file's SPIR-V; neither it, its captures nor the lambdas before it in its "
           "function may depend on __SYCL_DEVICE_ONLY__";
  }
  if (code->obstacle) return fmt::format("has no SPIR-V: it {}", code->obstacle);
  if ((code->needs & spirv::fp64) != 0 && !device.has(aspect::fp64))
    return "uses double, and the device lacks aspect::fp64";
  if ((code->needs & spirv::fp16) != 0 && !has_extension(device.id, "cl_khr_fp16"))
    return "uses _Float16, which the device lacks; use sycl::half";
  if ((code->needs & spirv::atomic64) != 0 && !device.has(aspect::atomic64))
    return "has atomics of 64 bits, and the device lacks aspect::atomic64";
  if (code->lanes > 0 && !device.info.has_sub_groups(code->lanes)) {
    return fmt::format("needs sub-groups of {} items, which the device lacks; "
                       "-DQUIESCE_SYCL_SUB_GROUP_SIZE sets another size for the whole program",
                       code->lanes);
  }
  return {};
}

const spirv::built_kernel& build(spirv::entry& kernel, const hardware& device) {
  if (const spirv::built_kernel* const known = find_built(kernel, device)) return *known;
  // Threads that race here list the same thing twice, which does no harm.
  const spirv::kernel_code& code = *code_of(kernel);
  cl_int result = CL_SUCCESS;
  quiesce::opencl::unique_kernel handle(
      api().clCreateKernel(program_of(code, device).get(), spirv::entry_name, &result));
  check(result, "making the kernel");
  // The driver cannot see the pointers among a command's bytes.
  for (const cl_uint kind : {CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                             CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                             CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL}) {
    constexpr ::cl_bool yes = CL_TRUE; // SYCL's type of that name is a bool.
    if (device.usm)
      check(more_api().set_execution_info(handle.get(), kind, sizeof yes, &yes), "giving it USM");
  }
  const std::size_t most_items =
      std::min(ask<std::size_t>(api().clGetKernelWorkGroupInfo, handle.get(), device.id,
                                CL_KERNEL_WORK_GROUP_SIZE),
               device.info.group_size);
  auto* const made =
      new spirv::built_kernel{kernel.built.load(), &device, &code, handle.release(), most_items};
  while (!kernel.built.compare_exchange_weak(made->next, made)) {
  }
  return *made;
}

} // namespace sycl::detail::opencl
