#include "frontends/sycl/device_filter.hpp"

#include "base/text/text.hpp"

#include <sycl/detail/common/exception.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>

namespace sycl::detail {
namespace {

using namespace std::string_view_literals;
using quiesce::detail::split;

constexpr std::array backends{"*"sv,    "quiesce"sv, "opencl"sv, "native_cpu"sv,
                              "host"sv, "cuda"sv,    "hip"sv,    "level_zero"sv};
constexpr std::array types{"*"sv, "cpu"sv, "gpu"sv, "fpga"sv, "acc"sv};

bool is_among(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::string_view without_vendor(std::string_view backend) {
  constexpr std::string_view vendor = "ext_oneapi_";
  return backend.starts_with(vendor) ? backend.substr(vendor.size()) : backend;
}

std::string pattern(std::string_view name) { return std::string(name == "*" ? "" : name); }

/// Negative if it is not one.
int number_in(std::string_view text) {
  int number = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? number : -1;
}

} // namespace

device_filter device_filter::from_environment() {
  device_filter filter;
  for (const char* const name : {"ONEAPI_DEVICE_SELECTOR", "SYCL_DEVICE_FILTER"}) {
    const char* const given = std::getenv(name);
    if (!given || !*given) continue;
    filter.setting_ = fmt::format("{}={}", name, given);
    const std::string value = quiesce::detail::lower_case(given);
    *name == 'O' ? filter.read_selector(value) : filter.read_filter(value);
    break;
  }
  return filter;
}

/// `[!]backend:device,device;...`, where a device is a type or a number, perhaps with sub-devices.
void device_filter::read_selector(std::string_view value) {
  for (std::string_view whole : split(value, ';')) {
    if (whole.empty() && !terms_.empty()) continue;
    const bool excludes = whole.starts_with('!');
    const std::vector<std::string_view> sides = split(whole.substr(excludes ? 1 : 0), ':');
    if (sides.size() != 2) refuse(whole, "is not of the form backend:devices, such as *:cpu");
    const std::string_view backend = without_vendor(sides[0]);
    if (!is_among(backends, backend))
      refuse(sides[0], fmt::format("is none of the back ends {}", fmt::join(backends, ", ")));
    for (const std::string_view device : split(sides[1], ',')) {
      const std::vector<std::string_view> levels = split(device, '.');
      const bool by_type = is_among(types, levels[0]);
      const auto is_index = [](std::string_view each) {
        return each == "*" || number_in(each) >= 0;
      };
      if (levels.size() > 3 || !std::all_of(levels.begin() + by_type, levels.end(), is_index))
        refuse(device, "is not a device: give *, cpu, gpu, fpga or a number");
      terms_.push_back({excludes, pattern(backend), by_type ? pattern(levels[0]) : "",
                        number_in(levels[0]), levels.size() > 1});
    }
  }
}

/// `backend:type:number,...`, where any of the three may be left out.
void device_filter::read_filter(std::string_view value) {
  for (const std::string_view whole : split(value, ',')) {
    const std::vector<std::string_view> fields = split(whole, ':');
    auto next = fields.begin();
    term& read = terms_.emplace_back();
    if (is_among(backends, without_vendor(*next))) read.backend = pattern(without_vendor(*next++));
    if (next != fields.end() && (is_among(types, *next) || *next == "host")) {
      read.type = pattern(*next == "host" ? "cpu" : *next);
      ++next;
    }
    if (next != fields.end() && number_in(*next) >= 0) read.number = number_in(*next++);
    if (next != fields.end())
      refuse(whole, "is not of the form backend:type:number, such as opencl:cpu");
  }
}

void device_filter::refuse(std::string_view part, std::string_view reason) const {
  throw exception(errc::invalid, fmt::format("in {}, \"{}\" {}", setting_, part, reason));
}

bool device_filter::admits(const filtered_device& candidate) const {
  bool wanted = std::ranges::all_of(terms_, &term::excludes);
  for (const term& each : terms_) {
    const bool matches = (each.backend.empty() || is_among(candidate.backends, each.backend)) &&
                         (each.type.empty() || each.type == candidate.type) &&
                         (each.number < 0 || each.number == candidate.number) && !each.sub_device;
    if (matches && each.excludes) return false;
    wanted = wanted || matches;
  }
  return wanted;
}

bool device_filter::may_admit(filtered_device candidate) const {
  const auto admits_number = [&](int number) {
    candidate.number = number;
    return admits(candidate);
  };
  // The last number stands for all that no term names.
  return std::ranges::any_of(terms_, admits_number, &term::number) || admits_number(INT_MAX);
}

} // namespace sycl::detail
