// What must hold for any input to either reader. docs/testing.md says how to run it with
// libFuzzer.
#include "tools/io/fuzz_readers.hpp"

#include "tools/io/error.hpp"
#include "tools/io/matrix_market.hpp"
#include "tools/io/npy.hpp"
#include "tools/io/scalar.hpp"

#include <cstdlib>

namespace quiesce::io {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

/// Whatever is read must survive being written in each format and read again.
template <class T> void read_and_rewrite(reader& file) {
  const shape size = file.shape();
  std::vector<T> elements(size.size());
  file.read(size, elements);
  require(std::ranges::all_of(elements, is_finite<T>));
  for (const auto write : {write_matrix_market, write_npy}) {
    std::string bytes;
    write([&](std::string_view part) { bytes += part; }, size, is_complex<T>,
          [&](const part_sink& sink) { sink(parts_of<T>(elements)); });
    std::vector<T> again(size.size());
    open_matrix(input::from_memory("rewritten", bytes))->read(size, again);
    require(again == elements);
  }
}

} // namespace
} // namespace quiesce::io

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace io = quiesce::io;
  constexpr double most_elements = 4096;
  try {
    const auto file = io::open_matrix(
        io::input::from_memory("fuzz", {reinterpret_cast<const char*>(data), size}));
    if (file->shape().bytes(1) > most_elements) return 0;
    if (file->is_complex()) {
      io::read_and_rewrite<std::complex<double>>(*file);
    } else {
      io::read_and_rewrite<double>(*file);
    }
  } catch (const io::error& refusal) {
    const std::string_view message = refusal.what();
    io::require(message.starts_with("fuzz:") &&
                std::ranges::none_of(message, [](unsigned char c) { return c < 0x20; }));
  }
  return 0;
}
