#include "frontends/sycl/placeholders.hpp"

#include "frontends/sycl/buffer.hpp"
#include "frontends/sycl/process_wide.hpp"

#include <unordered_map>

namespace sycl::detail {
namespace {

/// The buffers that have had placeholder accessors, which do not keep them alive.
struct buffer_list {
  std::unordered_map<std::uint64_t, std::weak_ptr<buffer_state>> by_number;
  std::uint64_t last = 0;
};

} // namespace

std::uint64_t register_buffer(const std::shared_ptr<buffer_state>& subject) {
  const process_wide<buffer_list> all;
  if (subject->listed_as == 0) all->by_number.emplace(subject->listed_as = ++all->last, subject);
  has_placeholders = true;
  return subject->listed_as;
}

std::shared_ptr<buffer_state> find_buffer(std::uint64_t number) {
  const process_wide<buffer_list> all;
  const auto found = all->by_number.find(number);
  return found == all->by_number.end() ? nullptr : found->second.lock();
}

void unregister_buffer(std::uint64_t number) {
  process_wide<buffer_list>()->by_number.erase(number);
}

} // namespace sycl::detail
