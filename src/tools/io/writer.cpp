// Joins a format to an output file.
#include "tools/io/writer.hpp"

#include "base/text/text.hpp"
#include "tools/io/error.hpp"
#include "tools/io/matrix_market.hpp"
#include "tools/io/npy.hpp"
#include "tools/io/table.hpp"

namespace quiesce::io {

writer::writer(const std::string& path) : file_(path) {
  const std::string name = detail::lower_case(path);
  gzipped_ = name.ends_with(".mtx.gz") || name.ends_with(".csv.gz");
  if (name.ends_with(".npy")) {
    format_ = format::npy;
  } else if (name.ends_with(".csv") || name.ends_with(".csv.gz")) {
    format_ = format::csv;
  } else if (!name.ends_with(".mtx") && !gzipped_ && !file_.is_stream()) {
    throw error(
        "{}: unknown output format; the name must end in .npy, .csv, .csv.gz, .mtx or .mtx.gz",
        path);
  }
}

void writer::write(const shape& size, bool complex, const part_source& elements) {
  const byte_sink to_file = [this](std::string_view bytes) { file_.write(bytes); };
  const auto produce = [&](const byte_sink& out) {
    switch (format_) {
    case format::matrix_market: write_matrix_market(out, size, complex, elements); break;
    case format::csv: write_csv(out, size, complex, elements); break;
    case format::npy: write_npy(out, size, complex, elements); break;
    }
  };
  gzipped_ ? compress(to_file, produce) : produce(to_file);
  file_.finish();
}

} // namespace quiesce::io
