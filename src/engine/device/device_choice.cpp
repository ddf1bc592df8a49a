#include "engine/device/device_choice.hpp"

#include "base/host/cpu_identity.hpp"
#include "base/text/text.hpp"
#include "engine/graph/host_memory.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace quiesce::detail {
namespace {

void add(device_choice& choice, const backend_family& family, const device_finding& found,
         int ordinal) {
  const int index = static_cast<int>(choice.devices.size()) + 1;
  choice.devices.push_back(
      {{found.kind, index, found.name, found.description, found.memory, ordinal},
       family.make(ordinal)});
}

/// Whether a list's entries, or the default if there are none, reach the device `name` by
/// themselves.
bool is_named(std::span<const std::string> entries, std::string_view name) {
  return entries.empty() || std::ranges::any_of(entries, [name](const std::string& entry) {
           return entry == name || entry == name.substr(0, name.find(':'));
         });
}

/// Leaves out the GPUs that are in use under another name.
void add_gpus(device_choice& choice, const backend_family& family,
              std::span<const std::string> entries) {
  int ordinal = 0;
  for (const device_finding& found : family.find()) {
    const bool taken = !found.same_as.empty() && is_named(entries, found.same_as);
    const bool is_extra =
        found.usable && entries.empty() && family.is_wanted && family.is_wanted(ordinal);
    if (found.usable && (found.is_gpu || is_extra) && !taken) add(choice, family, found, ordinal);
    ++ordinal;
  }
}

/// Returns what is wrong with `entry`, which is one of `entries`, or nothing.
std::string add_named(device_choice& choice, family_list families, const std::string& entry,
                      std::span<const std::string> entries) {
  const std::size_t colon = entry.find(':');
  const auto family = std::ranges::find(families, entry.substr(0, colon), &backend_family::name);
  if (family == families.end()) {
    return fmt::format("\"{}\" is not a device; write a list such as cpu,cuda:0", entry);
  }
  const std::vector<device_finding> found = family->find();
  if (!found.front().usable && found.size() == 1) {
    return fmt::format("{} cannot be used: {}", entry, found.front().description);
  }
  if (colon == std::string::npos) {
    if (std::ranges::none_of(found, &device_finding::is_gpu)) {
      return fmt::format("{} alone means its GPUs, and it has none; name a device, such as {}",
                         entry, found.front().name);
    }
    add_gpus(choice, *family, entries);
    return {};
  }
  std::size_t ordinal = 0;
  const char* const end = entry.data() + entry.size();
  const auto parsed = std::from_chars(entry.data() + colon + 1, end, ordinal);
  if (parsed.ec != std::errc{} || parsed.ptr != end) {
    return fmt::format("\"{}\" needs a number after the colon", entry);
  }
  if (ordinal >= found.size()) {
    return fmt::format("there is no {}; the last is {}", entry, found.back().name);
  }
  if (!found[ordinal].usable) {
    return fmt::format("{} cannot be used: {}", entry, found[ordinal].description);
  }
  add(choice, *family, found[ordinal], static_cast<int>(ordinal));
  return {};
}

bool may_have_default_devices(const backend_family& family) {
  return family.by_default && (!family.worth_finding || family.worth_finding());
}

} // namespace

device_choice choose_devices(family_list families, const std::optional<std::string>& list,
                             std::string_view setting) {
  device_choice choice;
  if (!list) {
    for (const backend_family& family : families) {
      if (may_have_default_devices(family)) add_gpus(choice, family, {});
    }
    return choice;
  }
  choice.cpu_listed = false;
  std::vector<std::string> entries;
  for (const std::string_view entry : split(*list, ','))
    entries.push_back(lower_case(trimmed(entry)));
  for (const std::string& entry : entries) {
    std::string problem;
    if (entry == "cpu") {
      choice.cpu_listed = true;
    } else {
      problem = add_named(choice, families, entry, entries);
    }
    if (choice.devices.size() > most_devices) {
      problem = fmt::format("it names more than {} devices", most_devices);
    }
    if (!problem.empty()) throw usage_error(fmt::format("{}={}: {}", setting, *list, problem));
  }
  return choice;
}

device_choice choose_or_postpone(family_list families, const std::optional<std::string>& list,
                                 std::string_view setting) {
  if (list) return choose_devices(families, list, setting);
  device_choice choice;
  choice.postponed = std::ranges::any_of(families, may_have_default_devices);
  return choice;
}

device_finding find_cpu() {
  static const auto* const model = new std::string(host::identify_cpu().model);
  return {"cpu", device_kind::cpu, true, model->empty() ? "CPU" : *model, host_memory_size()};
}

} // namespace quiesce::detail
