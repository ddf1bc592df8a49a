// What `solve`, `multiply`, `eig` and `svd` are asked to do.
#pragma once

#include "tools/cli/ranks/settings.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace quiesce::cli {

enum class method : std::uint8_t { automatic, cholesky, lu, qr };
/// As `--method` spells them, in that order.
inline constexpr std::array<std::string_view, 4> method_names{"auto", "cholesky", "lu", "qr"};
inline std::string_view name_of(method how) { return method_names[static_cast<std::size_t>(how)]; }

struct file_job {
  std::string a;
  std::optional<std::string> b;
  std::optional<std::string> output;
  /// For the eigenvectors or U, and for VH.
  std::optional<std::string> left;
  std::optional<std::string> right;
  resources use;
  /// 0 leaves it to the library.
  std::size_t tile = 0;
  bool json = false;
  /// The decimal mark of tables, or 0 to find it out.
  char decimal = 0;
  method how = method::automatic;
};

} // namespace quiesce::cli
