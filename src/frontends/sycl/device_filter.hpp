// Reads the variables by which other SYCL implementations choose their devices.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sycl::detail {

/// A device as a filter sees it.
struct filtered_device {
  /// The back ends that it answers to.
  std::vector<std::string_view> backends;
  std::string_view type;
  int number;
};

class device_filter {
public:
  /// `ONEAPI_DEVICE_SELECTOR`, else `SYCL_DEVICE_FILTER`, else all. A malformed value throws.
  static device_filter from_environment();

  bool admits(const filtered_device& candidate) const;
  /// Whether it admits such a device with any number.
  bool may_admit(filtered_device candidate) const;
  /// `NAME=value`, or empty.
  const std::string& setting() const noexcept { return setting_; }

private:
  /// An empty field, or a negative number, matches anything.
  struct term {
    bool excludes = false;
    std::string backend;
    std::string type;
    int number = -1;
    bool sub_device = false;
  };

  void read_selector(std::string_view value);
  void read_filter(std::string_view value);
  [[noreturn]] void refuse(std::string_view part, std::string_view reason) const;

  std::string setting_;
  std::vector<term> terms_;
};

} // namespace sycl::detail
