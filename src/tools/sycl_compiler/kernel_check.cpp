#include "tools/sycl_compiler/kernel_check.hpp"

#include "tools/sycl_compiler/module_text.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>
#include <vector>

namespace quiesce::wrapper {
namespace {

using text = std::string_view;
constexpr auto none = text::npos;

bool has(text line, text part) { return line.find(part) != none; }
bool starts_with_any(text name, std::initializer_list<text> starts) {
  return std::ranges::any_of(starts, [&](text each) { return name.starts_with(each); });
}

/// A function or a variable.
struct symbol {
  enum class kind { code, missing_code, constant, host_variable, mark_of_thread_local };

  kind is = kind::code;
  std::vector<text> uses;
  /// What it does itself that a GPU cannot, or empty.
  text offence;
  /// For an entry point, the type of its kernel.
  text kernel;
};
using symbol_table = std::map<text, symbol>;

/// The callee is the first word outside brackets that is a value and has arguments.
bool is_indirect_call(text line) {
  const std::size_t call = line.find(" call ");
  if (call == none || line.find('"') < call || has(line, " asm ")) return false;
  int depth = 0;
  for (std::size_t at = call, word = call; at < line.size(); ++at) {
    if (line[at] == ' ') word = at + 1;
    if (line[at] == '"') at = std::min(line.find('"', at + 1), line.size() - 1);
    if (line[at] == ')') --depth;
    if (line[at] != '(' || depth++ > 0) continue;
    const text callee = line.substr(word, at - word);
    if (callee.starts_with('@')) return false;
    if (callee.starts_with('%') || callee == "null" || callee == "undef" || callee == "poison")
      return true;
  }
  return false;
}

/// An address in a type that has one is harmless.
bool uses_long_double(text line) {
  return (has(line, "x86_fp80") || has(line, "fp128")) && !has(line, "= getelementptr ") &&
         !has(line, "= alloca ");
}

text offence_in(text line) {
  if (uses_long_double(line))
    return "uses long double or __float128, which a GPU lacks; use double";
  if (is_indirect_call(line))
    return "makes a virtual call, or one through a function pointer, which SYCL forbids";
  // On these the code generator would crash.
  if ((has(line, "itofp ") || has(line, "= fpto")) && has(line, " i128"))
    return "converts between a 128-bit integer and a floating type, which a GPU cannot";
  if (has(line, "@llvm.powi.") &&
      line.substr(line.rfind(' ', line.rfind(')')) + 1).starts_with('%'))
    return "calls __builtin_powi, which a GPU lacks; use sycl::pown";
  return {};
}

symbol::kind kind_of_variable(text line) {
  if (has(line, thread_local_mark)) return symbol::kind::mark_of_thread_local;
  // What comes before the type.
  const std::size_t mutable_at = line.find(" global ");
  const text head =
      line.substr(0, std::min({mutable_at, line.find(" constant "), line.find(" alias ")}));
  const bool on_the_gpu = has(head, "addrspace(3)") || has(head, "externally_initialized");
  const bool stays_behind = has(head, "= external ") || head.size() == mutable_at;
  return !on_the_gpu && stays_behind ? symbol::kind::host_variable : symbol::kind::constant;
}

symbol_table read(text module) {
  constexpr text mark = "\"// SYCL kernel ";
  symbol_table all;
  symbol* open = nullptr;
  while (!module.empty()) {
    const text line = module.substr(0, module.find('\n'));
    module.remove_prefix(std::min(line.size() + 1, module.size()));
    const std::vector<text> names = names_in(line);
    if (open) {
      open->uses.insert(open->uses.end(), names.begin(), names.end());
      if (const text offence = offence_in(line); !offence.empty()) open->offence = offence;
      if (const std::size_t at = line.find(mark); at != none) {
        const text rest = line.substr(at + mark.size());
        open->kernel = rest.substr(0, rest.find('"'));
      }
      if (line == "}") open = nullptr;
    } else if (names.empty()) {
      continue;
    } else if (line.starts_with("define ")) {
      open = &all[names.front()];
    } else if (line.starts_with("declare ")) {
      const bool provided =
          names.front().starts_with("llvm.") ||
          std::set<text>{"vprintf", "malloc", "free", "__assertfail", "__nvvm_reflect"}.contains(
              names.front());
      if (!provided) all[names.front()].is = symbol::kind::missing_code;
    } else if (line.starts_with('@')) {
      all[names.front()] = {kind_of_variable(line), {names.begin() + 1, names.end()}, {}, {}};
    }
  }
  return all;
}

struct fault {
  std::string what;
  /// It is in the standard library, and likely to come of another fault.
  bool secondary = false;
};

fault fault_of(text name, symbol::kind is) {
  const std::string named(name);
  if (starts_with_any(name, {"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog", "_ZSt3cin"}))
    return {"uses " + named + "; a kernel prints with sycl::stream or printf"};
  if (starts_with_any(name, {"__cxa_throw", "__cxa_rethrow", "__cxa_allocate_exception"}) ||
      has(name, "__throw_"))
    return {"throws an exception, which a kernel cannot"};
  if (starts_with_any(name, {"_Znw", "_Zna", "_Zdl", "_Zda"}))
    return {"uses new or delete, perhaps in a container; a kernel has only its stack, USM and "
            "accessors"};
  if (starts_with_any(name, {"_ZTI", "_ZTV", "__dynamic_cast"}))
    return {"needs " + named + ", and a GPU has no virtual functions or type information"};
  const bool secondary = starts_with_any(name, {"_ZSt", "_ZNS", "_ZNKS", "_ZGV", "__cxa_"});
  if (is == symbol::kind::host_variable) {
    return {"uses " + named +
                ", a global or static variable that is mutable, is initialised at run "
                "time or is defined in another file; make it constexpr or a device_global, or "
                "capture a copy",
            secondary};
  }
  return {"calls " + named +
              ", which has no GPU code; a function of yours needs its file compiled with --gpu, "
              "and of the system's libraries only math is there",
          secondary};
}

std::string faults_of(const symbol_table& all, text entry) {
  std::array<std::map<std::string, text>, 2>
      found; // By whether it is secondary; each with its user.
  std::set<text> seen{entry};
  for (std::deque<std::pair<text, text>> next{{entry, entry}}; !next.empty(); next.pop_front()) {
    const auto [name, user] = next.front();
    const auto known = all.find(name);
    if (known == all.end()) continue;
    const symbol& it = known->second;
    if (!it.offence.empty()) found[0].emplace(it.offence, name);
    if (it.is == symbol::kind::mark_of_thread_local)
      found[0].emplace("has a thread_local variable, which SYCL forbids", user);
    if (it.is == symbol::kind::missing_code || it.is == symbol::kind::host_variable) {
      fault one = fault_of(name, it.is);
      found[one.secondary ? 1 : 0].emplace(std::move(one.what), user);
    }
    for (const text each : it.uses) {
      if (seen.insert(each).second) next.emplace_back(each, name);
    }
  }
  std::string lines;
  for (const auto& [what, user] : found[found[0].empty() ? 1 : 0])
    lines += (user == entry ? "  it " : "  in " + std::string(user) + " it ") + what + '\n';
  return lines;
}

} // namespace

std::string check_kernels(text module) {
  const symbol_table all = read(module);
  std::map<text, std::string> by_kernel;
  for (const auto& [name, each] : all) {
    if (each.kernel.empty()) continue;
    // A kernel with reductions has two entry points.
    std::string& lines = by_kernel[each.kernel];
    if (std::string more = faults_of(all, name); more != lines) lines += more;
  }
  std::string report;
  for (const auto& [kernel, lines] : by_kernel) {
    if (!lines.empty())
      report += "quiesce-c++: error: the kernel " + std::string(kernel) +
                " cannot run on a GPU:\n" + lines;
  }
  return report;
}

} // namespace quiesce::wrapper
