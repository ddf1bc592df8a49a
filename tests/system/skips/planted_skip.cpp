// A test that skips with the reason in REASON, for test_skips.py.
#include <gtest/gtest.h>

#include <cstdlib>

TEST(Planted, Skips) { GTEST_SKIP() << std::getenv("REASON"); }
