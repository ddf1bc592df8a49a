#include "tools/sycl_compiler/request.hpp"

#include <algorithm>
#include <cctype>
#include <deque>
#include <fstream>
#include <utility>

namespace quiesce::wrapper {
namespace {

bool takes_a_value(const std::string& word) {
  static const std::regex pattern(
      "-[oIDULlxTuzeB]|-M[FTQ]|-X.*|-mllvm|-fp-model|-target|--param|--sysroot|"
      "-i(nclude|macros|system|quote|dirafter|sysroot)|--gpu|--internal-instead-of");
  return matches(word, pattern);
}

/// Kernels are always optimised, and get neither debugging information nor instrumentation: the
/// GPU's linker fails on all of these. OpenMP would take the GPUs for targets of its own.
bool is_for_the_host(const std::string& word) {
  static const std::regex pattern(
      "-O[01gsz]?|-g.*|-pg|--coverage|"
      "-f(no-)?(openmp|sanitize|stack-|cf-protection|profile|test-coverage).*");
  return matches(word, pattern);
}

bool is_source(const std::string& word) {
  static const std::regex pattern(R"(\.(cc|cp|cpp|cxx|c\+\+|C|CPP|c))");
  const std::size_t dot = word.rfind('.');
  return dot != std::string::npos && matches(word.substr(dot), pattern);
}

/// The words of a response file, with the quoting of g++.
words words_in(std::istream& file) {
  words all;
  bool open = false;
  char quote = 0;
  for (char each = 0; file.get(each);) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(each)) != 0) {
      open = false;
      continue;
    }
    if (!std::exchange(open, true)) all.emplace_back();
    const bool escaped = each == '\\' && file.get(each);
    if (!escaped && (each == quote || (quote == 0 && (each == '"' || each == '\'')))) {
      quote = each == quote ? '\0' : each;
    } else {
      all.back() += each;
    }
  }
  return all;
}

/// Splits the words into options and files, with response files read.
std::vector<words> grouped(const words& given) {
  constexpr int most_files = 1000;
  std::deque<std::string> left(given.begin(), given.end());
  std::vector<words> all;
  for (int files = 0; !left.empty();) {
    const std::string word = std::move(left.front());
    left.pop_front();
    if (std::ifstream file(word.starts_with('@') ? word.substr(1) : ""); file) {
      if (++files > most_files) throw std::runtime_error(word + " seems to include itself");
      const words more = words_in(file);
      left.insert(left.begin(), more.begin(), more.end());
    } else if (!all.empty() && all.back().size() == 1 && takes_a_value(all.back().front())) {
      all.back().push_back(word);
    } else if (word.starts_with("--gpu=")) {
      all.push_back({"--gpu", word.substr(6)});
    } else if (word.size() > 2 && (word.starts_with("-x") || word.starts_with("-o"))) {
      all.push_back({word.substr(0, 2), word.substr(2)});
    } else {
      all.push_back({word});
    }
  }
  if (!all.empty() && all.back().size() == 1 && takes_a_value(all.back().front()))
    throw std::runtime_error(all.back().front() + " needs a value");
  return all;
}

/// From `--gpu`, or else the environment, or else DPC++'s options.
void read_architectures(const std::vector<words>& all, request& asked) {
  words named;
  const char* origin = "--gpu";
  for (const words& each : all) {
    if (each.front() != "--gpu") continue;
    const words more = split(each.back(), ",;");
    add(named, more.empty() ? words{each.back()} : more);
  }
  if (const char* const set = std::getenv("QUIESCE_SYCL_GPU"); named.empty() && set) {
    named = split(set, ",;");
    origin = "QUIESCE_SYCL_GPU";
  }
  asked.wants_spirv = std::erase(named, "spirv") > 0 || asked.dpcpp.targets_spirv;
  asked.architectures = named.empty()
                            ? checked_architectures(asked.dpcpp.architectures, "-fsycl-targets")
                            : checked_architectures(named, origin);
}

words raised(const std::string& standard) {
  static const std::regex old(R"(--?std=(c|gnu)\+\+(98|0.|1.))");
  if (!matches(standard, old)) return {standard};
  // Older code may count on u8"" being plain characters.
  return {standard.find("gnu") == std::string::npos ? "-std=c++20" : "-std=gnu++20",
          "-fno-char8_t"};
}

} // namespace

words checked_architectures(words names, const std::string& origin) {
  static const std::regex known("sm_([7-9][0-9]|[1-9][0-9][0-9])[af]?");
  const auto bad = std::ranges::find_if(names, [](auto& each) { return !matches(each, known); });
  if (bad != names.end()) {
    throw std::runtime_error(
        origin +
        " takes spirv and architectures from sm_70 on, such as sm_90 or sm_80,sm_90, and not \"" +
        *bad + '"');
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

bool request::has_option(std::string_view start) const {
  return std::ranges::any_of(
      arguments, [&](const argument& each) { return each.text.front().starts_with(start); });
}

bool request::has_input() const {
  return std::ranges::any_of(
      arguments, [](const argument& each) { return each.is >= argument::role::source; });
}

request read_request(const words& given) {
  using enum argument::role;
  std::vector<words> all = grouped(given);
  request asked;
  asked.dpcpp = take_dpcpp_options(all);
  read_architectures(all, asked);

  std::string language = "none";
  for (const words& each : all) {
    const std::string& word = each.front();
    if (word == "--gpu" || word == "--internal-instead-of") continue;
    if (word == "-o") asked.output = each.back();
    if (word == "-x") language = each.back();
    if (word == "-E" || word == "-M" || word == "-MM") asked.last = request::stage::preprocess;
    if (word == "-c" || word == "-S" || word == "-r" || word == "-fsyntax-only")
      asked.last = std::min(asked.last, request::stage::compile);

    if (word == "--show") {
      asked.shows = true;
    } else if (word.starts_with("-std=") || word.starts_with("--std=")) {
      asked.standard = raised(word);
    } else if (word == "-" || !word.starts_with('-')) {
      const bool is_cxx = language == "c++" || (language == "none" && is_source(word));
      asked.arguments.push_back({is_cxx ? source : other_input, {"-x", language, word}});
    } else if (word != "-x") {
      asked.arguments.push_back({is_for_the_host(word) ? host_option : option, each});
    }
  }
  return asked;
}

} // namespace quiesce::wrapper
