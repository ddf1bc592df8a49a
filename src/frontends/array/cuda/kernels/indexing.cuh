// What a generated kernel is given, and how it finds its operands. The source that includes this
// has defined `operands`, `constants`, `rank` and the type `index`.

// submit.cpp fills this in word by word.
struct alignas(16) arguments {
  long long constant[constants + 1][2]; // The last is a fold's identity.
  char* first[operands];
  long long shape[rank];
  long long strides[operands][rank];
  long long kept;
  long long folded;
  long long piece;
  long long lanes;
  int* status;
};

struct cursor {
  char* at[operands];
};

cursor origin(const arguments& given) {
  cursor start;
#pragma unroll
  for (int k = 0; k < operands; ++k) start.at[k] = given.first[k];
  return start;
}

// Moves on by `i`, which counts through the dimensions from First up to Last.
template <int First, int Last> cursor moved(cursor place, const arguments& given, index i) {
#pragma unroll
  for (int d = Last - 1; d >= First; --d) {
    const index outer = d == First ? 0 : i / index(given.shape[d]);
    const index within = i - outer * index(given.shape[d]);
#pragma unroll
    for (int k = 0; k < operands; ++k) place.at[k] += within * given.strides[k][d];
    i = outer;
  }
  return place;
}

long long wrap_index(long long i, long long size, int* status) {
  if (i >= -size && i < size) return i < 0 ? i + size : i;
  *status = bad_index;
  return 0;
}

template <class T> T checked_exponent(T exponent, int* status) {
  if (exponent < 0) *status = negative_exponent;
  return exponent;
}
