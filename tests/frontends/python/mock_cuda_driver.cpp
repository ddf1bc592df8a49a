// Stands in for libcuda.so.1, and says when it is started.
#include <unistd.h>

#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int cuInit(unsigned /*flags*/) {
  constexpr std::string_view text = "CUDA has started\n";
  constexpr int no_device = 100;
  return write(STDOUT_FILENO, text.data(), text.size()) < 0 ? 1 : no_device;
}
