// The files of matrices, which only rank 0 opens.
//
// On several ranks a .npy file is read, and any result written, a block at a time, so that no rank
// holds all of it. The other formats are read whole, before there is a runtime in which the other
// ranks would wait for that.
#pragma once

#include "tools/cli/matrices/file_job.hpp"
#include "tools/cli/matrices/input_check.hpp"
#include "tools/cli/matrices/tiled.hpp"
#include "tools/cli/terminal/stage.hpp"
#include "tools/io/reader.hpp"
#include "tools/io/writer.hpp"

namespace quiesce::cli {

struct input_file {
  void open_a(const file_job& job) { open(job.a, {{}, job.decimal, false}); }
  void open_b(const file_job& job) { open(job.b.value(), {{}, job.decimal, true}); }
  void open(const std::string& path, io::reading how);

  std::unique_ptr<io::reader> reader;
  file_gauge done;
  input_check check;
};

struct files {
  std::unique_ptr<io::writer> output;
  input_file a;
  input_file b;
};

/// What the other ranks need to know of a file. `size` has as many elements as that.
struct file_layout {
  io::shape size;
  io::order order = io::order::any;
};

struct operands {
  file_layout a;
  file_layout b;
  bool complex = false;
};

/// Every rank gets what `open` returns on rank 0. There is no runtime yet.
operands open_on_rank_0(const std::function<operands()>& open);

/// Such as "3 x 4".
std::string describe(const io::shape& size);
/// Such as "a.mtx (3 x 4)".
std::string describe(const io::reader& file);

/// The bytes that this machine needs for its ranks' tiles of a matrix.
double bytes_on_node(const io::shape& size, std::size_t element_size, std::size_t tile);
/// What rank 0 needs besides, until the operand has been dealt out.
double bytes_to_load(const file_layout& input, std::size_t element_size);

/// Brings one operand from its file to its tiles, in two steps. Every rank takes both.
template <class T> class loader {
public:
  /// There is no runtime yet.
  loader(const input_file& file, const file_layout& input, const char* name);
  tiled<T> load(const tiling& cut, const std::string& path);

private:
  const input_file& file_;
  file_layout input_;
  std::string doing_;
  /// Unless the file is read by blocks. Only rank 0's has elements.
  std::optional<dense<T>> whole_;
};

/// Throws on every rank, about `what`, unless all of `result` is finite.
template <class T> void require_finite(const tiled<T>& result, std::string_view what);

/// Every rank calls it, and rank 0 has the `output`. `size` has as many elements as `result`.
template <class T>
void write_result(io::writer* output, const io::shape& size, const tiled<T>& result);

} // namespace quiesce::cli
