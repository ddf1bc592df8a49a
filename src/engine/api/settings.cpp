#include "engine/api/settings.hpp"

#include "base/text/text.hpp"
#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>

namespace quiesce::detail {
namespace {

constexpr int most_threads = 4096;

/// An empty variable counts as not set.
std::optional<std::string> variable(const char* name) {
  const char* const value = std::getenv(name);
  if (!value || trimmed(value).empty()) return std::nullopt;
  return trimmed(value);
}

template <class Number> std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// A number, then optionally K, M, G or T (powers of 1024), then optionally B or iB.
std::optional<std::size_t> parse_bytes(std::string_view given) {
  const std::string text = lower_case(std::string(given));
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = parse_number<double>(text.substr(0, digits));
  std::string unit = trimmed(text.substr(digits));
  int power = 0;
  if (const std::size_t found = std::string_view("kmgt").find(unit.c_str()[0]);
      found != std::string_view::npos) {
    power = 10 * (static_cast<int>(found) + 1);
    unit.erase(0, unit.ends_with("ib") ? 2 : 1);
  }
  if (!number || !(unit.empty() || unit == "b")) return std::nullopt;
  const double bytes = std::ldexp(*number, power);
  return bytes < 0x1p62 ? std::optional(static_cast<std::size_t>(bytes)) : std::nullopt;
}

std::optional<on_deadlock> parse_deadlock(std::string_view given) {
  const std::string text = lower_case(std::string(given));
  if (text == "throw") return on_deadlock::throw_error;
  return text == "report" ? std::optional(on_deadlock::report) : std::nullopt;
}

std::optional<bool> parse_switch(std::string_view text) {
  return text == "0" || text == "1" ? std::optional(text == "1") : std::nullopt;
}

constexpr auto any_value = [](auto) { return true; };

/// The field if it is set, else the variable. Either has to be `valid`.
template <class T, class Parse, class Valid>
std::optional<T> setting(const std::optional<T>& field, const char* field_name, const char* name,
                         Parse parse, Valid valid, std::string_view expected) {
  if (field) {
    if (valid(*field)) return field;
    throw usage_error(fmt::format("options::{} must be {}", field_name, expected));
  }
  const std::optional<std::string> text = variable(name);
  if (!text) return std::nullopt;
  if (const std::optional<T> value = parse(*text); value && valid(*value)) return value;
  throw usage_error(fmt::format("{}={}: it must be {}", name, *text, expected));
}

std::optional<std::size_t> size_setting(const std::optional<std::size_t>& field,
                                        const char* field_name, const char* name) {
  return setting(
      field, field_name, name, parse_bytes, [](std::size_t bytes) { return bytes > 0; },
      "a positive size, such as 512M or 2G");
}

} // namespace

settings resolve(const options& given) {
  if (given.backlog == 0) throw usage_error("options::backlog must be at least 1");
  const std::optional<int> threads = setting(
      given.threads, "threads", "QUIESCE_THREADS", parse_number<int>,
      [](int count) { return count >= 1 && count <= most_threads; },
      "a whole number from 1 to 4096");
  return {
      .threads = threads.value_or(0),
      .devices = given.devices ? given.devices : variable("QUIESCE_DEVICES"),
      .devices_setting = given.devices ? "options::devices" : "QUIESCE_DEVICES",
      .device_memory = size_setting(given.device_memory, "device_memory", "QUIESCE_DEVICE_MEMORY"),
      .host_memory = size_setting(given.host_memory, "host_memory", "QUIESCE_HOST_MEMORY"),
      .spill = given.spill.value_or(variable("QUIESCE_SPILL").value_or("")),
      .spill_setting = given.spill ? "options::spill" : "QUIESCE_SPILL",
      .stall = setting(
                   given.stall, "stall", "QUIESCE_STALL", parse_number<double>,
                   [](double seconds) { return seconds >= 0 && std::isfinite(seconds); },
                   "a number of seconds, or 0 for no reports")
                   .value_or(30),
      .deadlock = setting(given.deadlock, "deadlock", "QUIESCE_DEADLOCK", parse_deadlock, any_value,
                          "throw or report")
                      .value_or(on_deadlock::throw_error),
      .schedule =
          setting(given.schedule, "schedule", "QUIESCE_SCHEDULE", parse_number<std::uint64_t>,
                  any_value, "a seed: a whole number from 0 to 2^64 - 1"),
      .check = setting(given.check, "check", "QUIESCE_CHECK", parse_switch, any_value, "0 or 1")
                   .value_or(false),
      .trace = given.trace.value_or(variable("QUIESCE_TRACE").value_or("")),
      .trace_setting = given.trace ? "options::trace" : "QUIESCE_TRACE",
      .receive_memory =
          size_setting(given.receive_memory, "receive_memory", "QUIESCE_RECEIVE_MEMORY"),
      .backlog = given.backlog,
      .on_error = given.on_error,
      .report = given.report,
  };
}

} // namespace quiesce::detail
