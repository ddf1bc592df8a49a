// The program's memory that is on loan, kept in order to refuse loans that overlap.
#pragma once

#include "base/containers/region_index.hpp"

#include <quiesce/location.hpp>

#include <mutex>

namespace quiesce::detail {

/// Any thread may call any member.
class loan_registry {
public:
  /// Throws `usage_error` if it overlaps another loan and either of them is writable.
  void add(const void* key, const region& memory, bool writable, location where);
  void remove(const void* key, const region& memory, bool writable) noexcept;

private:
  std::mutex mutex_;
  region_index<location> writable_;
  region_index<location> read_only_;
};

} // namespace quiesce::detail
