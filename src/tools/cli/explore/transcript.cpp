// Keeps the ends of a stream, and picks from them the lines to show.
#include "tools/cli/explore/transcript.hpp"

#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "tools/io/error.hpp"

#include <algorithm>

namespace quiesce::cli {
namespace {

constexpr std::size_t tail_limit = 8192;
/// The bytes shown on each side of a difference.
constexpr std::size_t context = 80;

/// No two texts look the same.
std::string in_quotes(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || c == '"') escaped += '\\';
    escaped += c;
  }
  return fmt::format("\"{}\"", detail::one_line(escaped));
}

} // namespace

void transcript::append(std::string_view bytes) {
  size_ += bytes.size();
  const std::string_view kept = bytes.substr(0, head_limit_ - head_.size());
  head_ += kept;
  if (head_limit_ > 0) {
    for (const char c : bytes.substr(kept.size())) {
      digest_ = (digest_ ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    }
  }
  tail_ += bytes;
  if (tail_.size() > tail_limit) tail_.erase(0, tail_.size() - tail_limit);
}

bool transcript::same_as(const transcript& other) const {
  return size_ == other.size_ && digest_ == other.digest_ && head_ == other.head_;
}

std::optional<transcript::difference> transcript::first_difference(const transcript& other) const {
  if (head_ == other.head_) return std::nullopt;
  const std::string_view common(head_.begin(), std::ranges::mismatch(head_, other.head_).in1);
  const std::size_t last_end = common.rfind('\n');
  const std::size_t start = last_end == std::string_view::npos ? 0 : last_end + 1;
  return difference{.line = static_cast<std::size_t>(std::ranges::count(common, '\n')) + 1,
                    .ours = show_line(start, common.size()),
                    .theirs = other.show_line(start, common.size())};
}

std::string transcript::show_line(std::size_t start, std::size_t focus) const {
  if (start == size_) return "(the output has ended)";
  const std::size_t end = std::min(head_.find('\n', focus), head_.size());
  const std::size_t from = focus - std::min(focus - start, context);
  const std::size_t until = std::min(end, focus + context);
  const bool goes_on = until < end || (end == head_.size() && end < size_);
  return fmt::format("{}{}{}", from > start ? "..." : "",
                     in_quotes(std::string_view(head_).substr(from, until - from)),
                     goes_on        ? "..."
                     : end == size_ ? " (no newline)"
                                    : "");
}

std::vector<std::string> transcript::last_lines(std::size_t count) const {
  std::vector<std::string_view> lines = detail::split(tail_, '\n');
  if (lines.back().empty()) lines.pop_back();
  const std::size_t first = lines.size() - std::min(lines.size(), count);
  std::vector<std::string> shown;
  if (first > 0 || size_ > tail_.size()) shown.emplace_back("...");
  for (std::size_t i = first; i < lines.size(); ++i) shown.push_back(detail::one_line(lines[i]));
  return shown;
}

} // namespace quiesce::cli
