#include "tools/sycl_compiler/capture_check.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

namespace quiesce::wrapper {
namespace {

using text = std::string_view;

/// Of a line such as `!7 = !DIBasicType(name: "int", size: 32)`; empty if it has none.
text field(text line, const std::string& name) {
  const std::size_t at = std::min(line.find(' ' + name + ": "), line.find('(' + name + ": "));
  if (at == text::npos) return {};
  line.remove_prefix(at + name.size() + 3);
  if (!line.starts_with('"')) return line.substr(0, line.find_first_of(",)"));
  return line.substr(1, line.find('"', 1) - 1);
}

/// What a kernel's bytes hold.
struct layout {
  /// The names, places and types of all members, however deep.
  std::string whole;
  std::string members;
};

class debug_information {
public:
  explicit debug_information(text module) {
    while (!module.empty()) {
      const text line = module.substr(0, module.find('\n'));
      module.remove_prefix(std::min(line.size() + 1, module.size()));
      if (line.starts_with('!')) nodes_.emplace(line.substr(0, line.find(' ')), line);
    }
  }

  /// By the kernel's name, which the instances of a lambda in a template share.
  std::multimap<text, layout> kernels() const {
    std::multimap<text, layout> all;
    for (const auto& [number, line] : nodes_) {
      if (line.find("!DISubprogram(name: \"quiesce_sycl_") == text::npos) continue;
      const std::vector<text> parameters = list(line, "templateParams");
      if (parameters.empty()) continue;
      const text launch = follow(parameters.front(), "type");
      for (const text member : members(launch)) {
        if (field(member, "name") != "kernel") continue;
        const text kernel = follow(member, "baseType");
        all.emplace(name_of(kernel, launch), layout{described(kernel), names_in(kernel)});
      }
    }
    return all;
  }

private:
  text node(text number) const {
    const auto found = nodes_.find(number);
    return found == nodes_.end() ? text() : found->second;
  }
  text follow(text line, const std::string& name) const { return node(field(line, name)); }
  std::vector<text> list(text line, const std::string& name) const {
    std::vector<text> all;
    const text items = follow(line, name);
    for (std::size_t at = items.find('{'); (at = items.find('!', at)) != text::npos; ++at)
      all.push_back(node(items.substr(at, items.find_first_of(",}", at) - at)));
    return all;
  }
  /// With its bases.
  std::vector<text> members(text type) const {
    std::vector<text> all = list(type, "elements");
    std::erase_if(all, [](text each) {
      const text tag = field(each, "tag");
      return (tag != "DW_TAG_member" && tag != "DW_TAG_inheritance") ||
             each.find("DIFlagStaticMember") != text::npos;
    });
    return all;
  }

  std::string described(text type) const {
    const text tag = field(type, "tag");
    if (tag.ends_with("pointer_type") || tag.ends_with("reference_type")) return "*";
    if (const text base = follow(type, "baseType"); !base.empty()) return described(base);
    if (type.find("!DIBasicType") != text::npos) return std::string(field(type, "name"));
    std::string all = "{";
    for (const text each : members(type)) {
      for (const char* const part : {"name", "offset", "size"})
        all.append(field(each, part)).push_back(' ');
      all += described(follow(each, "baseType")) + ';';
    }
    return all + '}';
  }
  std::string names_in(text type) const {
    std::string all;
    for (const text each : members(type)) {
      if (const text name = field(each, "name"); !name.empty())
        all.append(all.empty() ? "" : ", ").append(name);
    }
    return all.empty() ? "nothing" : all;
  }
  /// A lambda has none of its own, but is spelt out in that of its launch.
  static text name_of(text kernel, text launch) {
    if (const text own = field(kernel, "name"); !own.empty()) return own;
    text name = field(launch, "name");
    if (const std::size_t at = name.find("(lambda at "); at != text::npos)
      name = name.substr(at, name.find(')', at) + 1 - at);
    return name;
  }

  std::unordered_map<text, text> nodes_;
};

/// A layout of that kernel which the other pass does not have, or null.
const layout* unmatched(text kernel, const std::multimap<text, layout>& own,
                        const std::multimap<text, layout>& other) {
  const auto [first, last] = other.equal_range(kernel);
  for (auto [each, end] = own.equal_range(kernel); each != end; ++each) {
    const layout& one = each->second;
    if (std::none_of(first, last, [&](const auto& it) { return it.second.whole == one.whole; }))
      return &one;
  }
  return nullptr;
}

} // namespace

std::string check_captures(text for_host, text for_gpu) {
  const auto host = debug_information(for_host).kernels();
  const auto gpu = debug_information(for_gpu).kernels();
  std::string report;
  for (auto each = host.begin(); each != host.end(); each = host.upper_bound(each->first)) {
    const layout* const here = unmatched(each->first, host, gpu);
    const layout* const there = unmatched(each->first, gpu, host);
    if (!here || !there) continue;
    report += "quiesce-c++: error: the kernel " + std::string(each->first) +
              " cannot run on a GPU:\n  it captures " + here->members + " on the host, but " +
              (here->members == there->members ? "with other members or types" : there->members) +
              " on a GPU; list its captures, or test __SYCL_DEVICE_ONLY__ in a function that it "
              "calls\n";
  }
  return report;
}

} // namespace quiesce::wrapper
