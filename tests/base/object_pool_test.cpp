// When a pool makes, reuses and destroys its objects.
#include "base/containers/object_pool.hpp"

#include <gtest/gtest.h>

namespace quiesce::detail {
namespace {

TEST(object_pool, reuses_an_object_once_its_last_holder_has_gone) {
  object_pool<int> pool;
  int made = 0;
  const auto make = [&made] { return std::make_unique<int>(++made); };
  std::shared_ptr<int> first = pool.take(make);
  std::shared_ptr<int> copy = first;
  first.reset();
  const std::shared_ptr<int> second = pool.take(make);
  EXPECT_EQ(*second, 2);
  copy.reset();
  EXPECT_EQ(*pool.take(make), 1);
  pool.clear();
  EXPECT_EQ(*pool.take(make), 3);
}

} // namespace
} // namespace quiesce::detail
