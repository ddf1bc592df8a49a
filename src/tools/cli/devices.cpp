#include "tools/cli/devices.hpp"

#include "base/text/bytes.hpp"
#include "base/text/escape.hpp"
#include "tools/cli/ranks/settings.hpp"
#include "tools/cli/terminal/console.hpp"
#include "tools/io/error.hpp"
#include "tools/io/host_memory.hpp"

#include <quiesce/runtime.hpp>

#include <algorithm>
#include <cstdlib>

namespace quiesce::cli {
namespace {

std::string row(std::string_view name, std::string_view text) {
  return fmt::format("  {:<9} {}\n", name, detail::one_line(text));
}

std::string size_of(std::size_t bytes) { return detail::format_bytes(static_cast<double>(bytes)); }

std::string line_for(const device_finding& found) {
  if (!found.usable) return "off: " + found.description;
  return found.description + (found.memory > 0 ? ", " + size_of(found.memory) : "");
}

std::string why_unused(const device_finding& found, const runtime& rt) {
  if (std::ranges::count(rt.devices(), found.same_as, &device::name) > 0) {
    return "it is the same GPU as " + found.same_as;
  }
  return found.is_gpu ? "QUIESCE_DEVICES does not name it"
                      : "it is not a GPU, and QUIESCE_DEVICES does not name it";
}

} // namespace

void devices() {
  const std::vector<device_finding> findings = find_devices();
  std::string text = "Found:\n";
  for (const device_finding& found : findings) text += row(found.name, line_for(found));
  // Printed first, because it is what mending a bad setting needs.
  print(text);

  const runtime rt({.trace = ""}); // It runs nothing, so it leaves the last trace alone.
  text = "In use";
  std::string_view separator = " with ";
  for (const char* name : {"QUIESCE_THREADS", "QUIESCE_DEVICES", "QUIESCE_DEVICE_MEMORY"}) {
    if (const char* const value = std::getenv(name)) {
      text += detail::one_line(fmt::format("{}{}={}", std::exchange(separator, " "), name, value));
    }
  }
  text += ":\n";
  text += row("cpu", fmt::format("{} thread{}{}", rt.threads(), rt.threads() == 1 ? "" : "s",
                                 cpu_is_left_out() ? ", only for tasks that no GPU can run" : ""));
  for (const device& gpu : rt.devices().subspan(1)) {
    text += row(gpu.name, "up to " + size_of(gpu.memory));
  }
  for (const device_finding& found : findings) {
    if (found.usable && std::ranges::count(rt.devices(), found.name, &device::name) == 0) {
      text += row(found.name, "off: " + why_unused(found, rt));
    }
  }
  print(text);
}

} // namespace quiesce::cli
