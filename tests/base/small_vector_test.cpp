// Copies and moves on both sides of the length at which a vector leaves its own storage.
#include "base/containers/small_vector.hpp"

#include <gtest/gtest.h>

namespace quiesce::detail {
namespace {

using numbers = small_vector<int, 2>;

numbers counting(int first, int count) {
  numbers made;
  for (int i = 0; i < count; ++i) made.push_back(first + i);
  return made;
}

TEST(small_vector, keeps_what_is_pushed) {
  EXPECT_EQ(counting(7, 4), (numbers{7, 8, 9, 10}));
  EXPECT_NE(counting(7, 2), (numbers{7, 9}));
  EXPECT_NE(counting(7, 2), counting(7, 3));
}

TEST(small_vector, takes_a_copy_or_a_move_of_any_length_over_any_other) {
  for (int before = 0; before < 5; ++before) {
    for (int after = 0; after < 5; ++after) {
      const numbers wanted = counting(10, after);
      numbers copied = counting(0, before);
      copied = wanted;
      EXPECT_EQ(copied, wanted);
      numbers moved = counting(0, before);
      moved = counting(10, after);
      EXPECT_EQ(moved, wanted);
      EXPECT_EQ(numbers(wanted), wanted);
    }
  }
}

TEST(small_vector, can_be_used_again_after_a_move) {
  for (int length = 0; length < 5; ++length) {
    numbers source = counting(0, length);
    const numbers taken = std::move(source);
    EXPECT_EQ(taken, counting(0, length));
    source = counting(10, 2);
    EXPECT_EQ(source, (numbers{10, 11}));
  }
}

} // namespace
} // namespace quiesce::detail
