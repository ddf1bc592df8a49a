// The storage of a dense matrix.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace quiesce::io {

struct unmap_pages {
  std::size_t bytes = 0;
  void operator()(void* first) const noexcept;
};
std::unique_ptr<void, unmap_pages> map_pages(std::size_t bytes);

/// Zeros on pages of their own. Nothing is touched until it is used, so that many threads can share
/// the cost of the first touch, and two buffers can be page-locked separately.
template <class T> class buffer {
public:
  explicit buffer(std::size_t size) : pages_(map_pages(size * sizeof(T))), size_(size) {}

  std::span<T> span() const noexcept { return {static_cast<T*>(pages_.get()), size_}; }

private:
  std::unique_ptr<void, unmap_pages> pages_;
  std::size_t size_;
};

} // namespace quiesce::io
