#include "engine/interfaces/element_type.hpp"

#include "base/text/demangle.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

namespace quiesce::detail {
namespace {

constexpr auto first_type_number = static_cast<std::size_t>(element_type::first_named);

/// An open hash table that only grows. The names are never freed, since data may outlive `main`.
constinit std::array<std::atomic<const char*>, 8192> type_names{};

/// Empty unless it is a named type.
std::string_view type_name(element_type type) noexcept {
  if (type < element_type::first_named) return {};
  return type_names[static_cast<std::size_t>(type) - first_type_number].load();
}

/// A name is mangled, or without RTTI it is a function's signature in one compiler's spelling.
constexpr std::string_view before_type = "T = ";

std::string_view spelling_of(std::string_view name) noexcept {
  const std::size_t end = name.find(before_type);
  return name.substr(0, end == std::string_view::npos ? 0 : end);
}

std::string readable_type(std::string_view name) {
  if (const std::string_view start = spelling_of(name); !start.empty()) {
    name.remove_prefix(start.size() + before_type.size());
    return std::string(name.substr(0, name.size() - 1));
  }
  const std::optional<std::string> plain = demangled(std::string(name));
  if (!plain) return std::string(name);
  name = *plain;
  name.remove_prefix(name.find('<') + 1); // Out of its tag.
  return std::string(name.substr(0, name.find_last_not_of(' ', name.size() - 2) + 1));
}

} // namespace

element_type number_type(const char* name) noexcept {
  const std::size_t start = std::hash<std::string_view>{}(name);
  for (std::size_t step = 0; step < type_names.size(); ++step) {
    const std::size_t index = (start + step) % type_names.size();
    const char* known = type_names[index].load();
    if (!known) {
      char* const copy = strdup(name);
      if (!copy) break;
      if (type_names[index].compare_exchange_strong(known, copy)) {
        known = copy;
      } else {
        std::free(copy);
      }
    }
    if (std::strcmp(known, name) == 0) return static_cast<element_type>(first_type_number + index);
  }
  return element_type::unknown;
}

bool types_differ(element_type a, element_type b) noexcept {
  if (a == b || a == element_type::unknown || b == element_type::unknown) return false;
  return a < element_type::first_named || b < element_type::first_named ||
         spelling_of(type_name(a)) == spelling_of(type_name(b));
}

std::uint64_t hash_of_type(element_type type) noexcept {
  return type < element_type::first_named ? static_cast<std::uint64_t>(type)
                                          : std::hash<std::string_view>{}(type_name(type));
}

std::string describe_type(element_type type, std::size_t size) {
  switch (type) {
  case element_type::unknown: return fmt::format("{} bytes", size);
  case element_type::signed_integer: return fmt::format("int{}_t", 8 * size);
  case element_type::unsigned_integer: return fmt::format("uint{}_t", 8 * size);
  case element_type::floating_point: return size == sizeof(float) ? "float" : "double";
  case element_type::character: return "char";
  case element_type::boolean: return "bool";
  default: return readable_type(type_name(type));
  }
}

} // namespace quiesce::detail
