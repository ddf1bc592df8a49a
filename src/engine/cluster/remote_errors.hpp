// Turns errors into bytes and back. Quiesce's own keep their type, and so do those that were given
// to `register_error`. The rest become `remote_error`.
#pragma once

#include "engine/graph/failure.hpp"

#include <deque>
#include <map>
#include <span>
#include <vector>

namespace quiesce::detail {

/// It remembers recent errors, so that one which arrives twice, or comes back, is still one error.
class error_codec {
public:
  explicit error_codec(int rank) noexcept : rank_(rank) {}

  std::vector<std::byte> encode(const handle<failure>& cause,
                                std::vector<handle<failure>>& dropped);
  /// What comes from another rank counts as seen: that rank delivers it, or prints it.
  handle<failure> decode(std::span<const std::byte> bytes, std::vector<handle<failure>>& dropped);

private:
  void remember(const handle<failure>& cause, std::vector<handle<failure>>& dropped);

  int rank_;
  std::uint64_t last_number_ = 0;
  /// By their bytes.
  std::map<std::string, handle<failure>> known_;
  std::deque<decltype(known_)::iterator> by_age_;
};

} // namespace quiesce::detail
