// Picks one of the arrays that a file holds, as in `results.npz:stiffness`.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace quiesce::io {

struct file_and_member {
  std::string file;
  std::optional<std::string> member;
};

/// A path that exists is a file's, whatever colons it has.
file_and_member split_path(const std::string& path);

/// The position of `wanted` among the `names` in `file`, or else of the only one.
std::size_t choose_member(const std::string& file, std::span<const std::string> names,
                          const std::optional<std::string>& wanted);

} // namespace quiesce::io
