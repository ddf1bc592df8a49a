// Keeps objects that are costly to make, for using again.
#pragma once

#include <memory>
#include <vector>

namespace quiesce::detail {

/// It belongs to one thread, and outlives what it has handed out.
template <class T> class object_pool {
public:
  /// An idle object, or else the `unique_ptr` that `make` gives. It comes back when the last copy
  /// of the result has gone.
  template <class Make> std::shared_ptr<T> take(const Make& make) {
    if (idle_.empty()) idle_.push_back(make());
    T* const taken = idle_.back().release();
    idle_.pop_back();
    return {taken, [this](T* used) { idle_.emplace_back(used); }};
  }
  /// Destroys the idle objects.
  void clear() noexcept { idle_.clear(); }

private:
  std::vector<std::unique_ptr<T>> idle_;
};

} // namespace quiesce::detail
