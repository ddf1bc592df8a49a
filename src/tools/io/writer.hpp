// Writes a matrix in the format that its file's name asks for.
#pragma once

#include "tools/io/output_file.hpp"
#include "tools/io/shape.hpp"

#include <string>

namespace quiesce::io {

/// Make it before the work starts, `write` once, and `commit` when nothing else can fail.
class writer {
public:
  /// Throws unless `path` can be written and ends in .npy, .csv or .mtx, the last two perhaps with
  /// .gz. A device or pipe with another name gets Matrix Market.
  explicit writer(const std::string& path);

  bool is_stream() const noexcept { return file_.is_stream(); }
  bool is_standard_output() const noexcept { return file_.is_standard_output(); }
  std::string target() const { return file_.target(); }
  /// In which `write` needs the elements.
  io::order order() const noexcept {
    return format_ == format::csv ? order::by_rows : order::by_columns;
  }

  void write(const shape& size, bool complex, const part_source& elements);
  void commit() { file_.commit(); }

private:
  enum class format { matrix_market, csv, npy };

  output_file file_;
  format format_ = format::matrix_market;
  bool gzipped_ = false;
};

} // namespace quiesce::io
