#include "tools/cli/ranks/invocation.hpp"

#include "tools/cli/ranks/ranks.hpp"
#include "tools/io/error.hpp"

#include <filesystem>

namespace quiesce::cli {
namespace {

std::string text_of_rank_0(std::string text) {
  std::size_t size = text.size();
  ranks::broadcast(std::as_writable_bytes(std::span(&size, 1)));
  text.resize(size);
  ranks::broadcast(std::as_writable_bytes(std::span(text)));
  return text;
}

std::string full_names(const std::vector<std::string>& files) {
  std::string names;
  for (const std::string& each : files) {
    std::error_code ignored;
    if (!names.empty()) names += ' ';
    names += std::filesystem::absolute(each, ignored).string();
  }
  return names;
}

} // namespace

void require_same_on_all_ranks(const invocation& own) {
  if (ranks::count() == 1) return;
  ranks::checkpoint();
  const std::string files = full_names(own.files);
  const std::string first_words = text_of_rank_0(own.words);
  const std::string first_files = text_of_rank_0(files);
  if (own.words != first_words) {
    throw io::error("rank {} was given '{}', but rank 0 '{}'; {}", ranks::own(), own.words,
                    first_words, one_problem_advice);
  }
  // On a machine without rank 0's folder, a rank starts in another one, and has no input there.
  if (std::error_code ignored;
      files != first_files && std::filesystem::exists(own.files.front(), ignored)) {
    throw io::error("rank {} was given the files {}, but rank 0 {}; {}", ranks::own(), files,
                    first_files, one_problem_advice);
  }
  ranks::checkpoint();
}

} // namespace quiesce::cli
