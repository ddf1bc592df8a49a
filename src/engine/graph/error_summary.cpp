#include "engine/graph/error_summary.hpp"

#include <string_view>
#include <utility>

namespace quiesce::detail {

std::uint64_t weight_of(const failure& error) {
  std::string origin = error.origin;
  std::string message = message_of(error.exception);
  if (error.remote && !origin.empty()) {
    // On its way, the origin was given "on rank 1, " and was put before the message.
    if (message.starts_with(origin + ": ")) message.erase(0, origin.size() + 2);
    origin.erase(0, origin.find(", ") + 2);
  }
  return std::hash<std::string>{}(origin + message);
}

handle<failure> error_summary::make() {
  handle<failure> entry = make_failure({}, {});
  entry->tracking = std::make_shared<error_summary>();
  return entry;
}

error_summary* error_summary::in(const failure& entry) noexcept {
  return entry.exception ? nullptr : static_cast<error_summary*>(entry.tracking.get());
}

void error_summary::add(handle<failure> error) {
  const std::lock_guard lock(mutex_);
  if (!example_ && !error->remote) example_ = error;
  unfolded_.push_back(std::move(error));
}

std::uint64_t error_summary::fold() {
  failure_list taken;
  {
    const std::lock_guard lock(mutex_);
    taken.swap(unfolded_);
  }
  for (const handle<failure>& each : taken) sum_ += weight_of(*each);
  return sum_;
}

handle<failure> error_summary::example() {
  const std::lock_guard lock(mutex_);
  return example_;
}

} // namespace quiesce::detail
