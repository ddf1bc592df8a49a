#include "tools/sycl_compiler/module_text.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace quiesce::wrapper {

std::vector<std::string_view> names_in(std::string_view line) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; (at = line.find_first_of("@\"", at)) != std::string_view::npos;) {
    const bool is_name = line[at] == '@';
    const bool in_quotes = !is_name || line.substr(at + 1).starts_with('"');
    const std::size_t first = at + (is_name && in_quotes ? 2 : 1);
    at = std::min(line.find_first_of(in_quotes ? "\"" : " ,()]}\n", first), line.size());
    if (is_name) names.push_back(line.substr(first, at - first));
    ++at;
  }
  return names;
}

std::string without_host_code(std::string_view module) {
  struct piece {
    std::string_view text;
    bool is_kept;
  };
  std::vector<piece> pieces;
  std::unordered_map<std::string_view, std::size_t> by_name;
  std::vector<std::size_t> reached;
  while (!module.empty()) {
    const std::string_view line = module.substr(0, module.find('\n'));
    const bool is_function = line.starts_with("define ");
    const bool is_symbol = is_function || line.starts_with("declare ") || line.starts_with('@');
    const bool is_root = is_function && (line.find(" spir_kernel ") != std::string_view::npos ||
                                         line.find("\"sycl_external\"") != std::string_view::npos);
    if (is_symbol) by_name.emplace(names_in(line).front(), pieces.size());
    if (is_root) reached.push_back(pieces.size());
    const std::size_t length = is_function ? module.find("\n}\n") + 3 : line.size() + 1;
    pieces.push_back({module.substr(0, length), is_root || !is_symbol});
    module.remove_prefix(pieces.back().text.size());
  }
  while (!reached.empty()) {
    const std::string_view text = pieces[reached.back()].text;
    reached.pop_back();
    for (const std::string_view name : names_in(text)) {
      const auto found = by_name.find(name);
      if (found != by_name.end() && !std::exchange(pieces[found->second].is_kept, true))
        reached.push_back(found->second);
    }
  }
  std::string kept;
  for (const piece& each : pieces) kept += each.is_kept ? each.text : "";
  return kept;
}

} // namespace quiesce::wrapper
