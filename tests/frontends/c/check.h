/* Checks that end the program with the line and the last message. */
#pragma once

#include <quiesce/quiesce.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s is false. The last message: %s\n", file, line, text, qs_message());
  _Exit(EXIT_FAILURE);
}

#define CHECK(condition) check_at((condition) != 0, #condition, __FILE__, __LINE__)
#define OK(...) CHECK((__VA_ARGS__) == QS_OK)
/* The message has to contain `words`. */
#define FAILS(status, words, ...) CHECK((__VA_ARGS__) == (status) && strstr(qs_message(), words))

/* In [-1, 1). The sequence is fixed. */
static inline double next_random(void) {
  static unsigned long long state = 1;
  state = (state * 6364136223846793005ULL) + 1442695040888963407ULL;
  return ((double)(state >> 11) / 4503599627370496.0) - 1;
}
