// Makes owned data that outlives this library.
#include <quiesce/quiesce.hpp>

#include <array>

extern "C" [[gnu::visibility("default")]] void make_pairs(quiesce::runtime& rt,
                                                          quiesce::data<std::array<int, 2>>& made) {
  made = rt.make<std::array<int, 2>>(4, quiesce::owner(0));
}
