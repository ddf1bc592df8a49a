#include "base/host/cpu_identity.hpp"

#include "base/text/text.hpp"

#include <cstdlib>
#include <fstream>

namespace quiesce::host {

cpu_identity identify_cpu(const std::filesystem::path& root) {
  cpu_identity found;
  std::ifstream file(root / "proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string key = detail::trimmed(std::string_view(line).substr(0, colon));
    const auto value = [&] { return detail::trimmed(std::string_view(line).substr(colon + 1)); };
    if (key == "model name") found.model = value();
    if (key == "vendor_id") found.vendor = value();
    if (key == "cpu MHz")
      found.megahertz = static_cast<unsigned>(std::strtoul(value().c_str(), nullptr, 10));
  }
  return found;
}

} // namespace quiesce::host
