#include "backends/opencl/programs.hpp"

#include "base/process/exit_flag.hpp"
#include "base/text/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace quiesce::opencl {
namespace {

/// It goes before every source. kernel_cache.cpp sets the parameters in this order.
constexpr std::string_view prelude = R"(
#define QS_ARRAY(type, x) __global type* x##_buffer, ulong x##_offset, ulong x##_size
#define QS_MATRIX(type, x) \
  __global type* x##_buffer, ulong x##_offset, ulong x##_rows, ulong x##_columns, ulong x##_ld
#define QS_DATA(x) (x##_buffer + x##_offset)
#define QS_AT(x, i) (x##_buffer[x##_offset + (i)])
#define QS_AT2(x, i, j) (x##_buffer[x##_offset + (i) + (j) * x##_ld])
#line 1
)";

struct entry {
  /// Held while it is built.
  std::mutex mutex;
  unique_program program;
  std::string rejection;
};

entry& entry_for(const hardware& device, const kernel& code) {
  // Never destroyed: exit still needs them, and the driver may have gone afterwards.
  static auto* const mutex = new std::mutex;
  static auto* const all = new std::map<std::tuple<cl_device_id, std::string, std::string>, entry>;
  const std::lock_guard lock(*mutex);
  return (*all)[{device.id, std::string(code.options), std::string(code.source)}];
}

void build(hardware& device, const kernel& code, entry& into) {
  const std::string source = fmt::format("{}{}\n", prelude, code.source);
  const char* text = source.data();
  const std::size_t size = source.size();
  cl_int result = CL_SUCCESS;
  unique_program program(
      api().clCreateProgramWithSource(device.context(), 1, &text, &size, &result));
  check(result, "loading a kernel's source");
  const std::string options = fmt::format("-cl-kernel-arg-info {}", code.options);
  result = api().clBuildProgram(program.get(), 1, &device.id, options.c_str(), nullptr, nullptr);
  // The compiler has now made globals of its own, and pending work has to finish before they go.
  [[maybe_unused]] static const bool watched = (detail::renew_exit_handler(), true);
  if (result == CL_SUCCESS) {
    into.program = std::move(program);
    return;
  }
  if (result != CL_BUILD_PROGRAM_FAILURE && result != CL_INVALID_BUILD_OPTIONS) {
    fail(result, "building a kernel");
  }
  const auto log = [&](auto... rest) {
    return api().clGetProgramBuildInfo(program.get(), device.id, CL_PROGRAM_BUILD_LOG, rest...);
  };
  into.rejection =
      fmt::format("{}; a compiler that ignores #line counts {} lines before the source\n{}",
                  name_of(result), std::ranges::count(std::string_view(prelude), '\n'),
                  detail::trimmed(text_from(log, "fetching the compiler's log")));
}

} // namespace

cl_program program_for(hardware& device, const kernel& code) {
  entry& found = entry_for(device, code);
  const std::lock_guard lock(found.mutex);
  if (!found.program && found.rejection.empty()) build(device, code, found);
  if (found.program) return found.program.get();
  throw device_error(
      fmt::format("the source of kernel \"{}\" does not build{} for {}: {}", code.name,
                  code.options.empty() ? "" : fmt::format(" with \"{}\"", code.options),
                  device.description, found.rejection));
}

} // namespace quiesce::opencl
