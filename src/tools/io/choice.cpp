#include "tools/io/choice.hpp"

#include "tools/io/error.hpp"

#include <algorithm>
#include <filesystem>

namespace quiesce::io {
namespace {

std::string list_of_members(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  std::string list;
  for (const std::string& name : names.first(std::min(most, names.size())))
    list += fmt::format("{}'{}'", list.empty() ? "" : ", ", name);
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

} // namespace

file_and_member split_path(const std::string& path) {
  std::error_code absent;
  for (std::size_t end = path.size(); end != 0 && end != std::string::npos;
       end = path.rfind(':', end - 1)) {
    const std::string file = path.substr(0, end);
    if (!std::filesystem::exists(file, absent)) continue;
    if (end == path.size()) break;
    return {file, path.substr(end + 1)};
  }
  return {path, {}};
}

std::size_t choose_member(const std::string& file, std::span<const std::string> names,
                          const std::optional<std::string>& wanted) {
  if (names.empty()) throw error("{}: it holds no array of numbers", file);
  if (!wanted) {
    if (names.size() == 1) return 0;
    throw error("{0}: it holds {1}; choose one, as in {0}:{2}", file, list_of_members(names),
                names.front());
  }
  const auto found = std::ranges::find(names, *wanted);
  if (found == names.end())
    throw error("{}: it has no array '{}', but holds {}", file, *wanted, list_of_members(names));
  if (std::ranges::count(names, *wanted) > 1)
    throw error("{}: it holds more than one '{}'; unpack it", file, *wanted);
  return static_cast<std::size_t>(found - names.begin());
}

} // namespace quiesce::io
