// How `solve` and `multiply` use their ranks. Rank 0 holds the operands and the result, and handles
// the files while there is no runtime, so that the others never wait for it inside one.
#pragma once

#include "tools/cli/matrices/dense.hpp"
#include "tools/cli/matrices/file_job.hpp"
#include "tools/cli/matrices/input_check.hpp"
#include "tools/cli/ranks/ranks.hpp"
#include "tools/cli/terminal/stage.hpp"
#include "tools/io/reader.hpp"
#include "tools/io/writer.hpp"

#include <quiesce/linalg.hpp>

namespace quiesce::cli {

/// Only rank 0 has any.
struct files {
  std::unique_ptr<io::writer> output;
  std::unique_ptr<io::reader> a;
  std::unique_ptr<io::reader> b;
  file_gauge a_read;
  file_gauge b_read;
  input_check a_check;
  input_check b_check;
};

/// Every rank calls it, once rank 0 has read the operands.
inline void require_same_operands(const file_job& job, const files& opened) {
  opened.a_check.require_same_on_all_ranks(job.a);
  if (job.b) opened.b_check.require_same_on_all_ranks(*job.b);
}

template <class T>
void write_result(io::writer& output, const io::shape& size, const dense<T>& result) {
  // A stream may be the terminal itself.
  std::optional<stage> writing;
  if (!output.is_stream()) writing.emplace("writing");
  output.write(size, result.elements());
}

/// All that the other ranks need to know of the files.
struct operand_shapes {
  io::shape a;
  io::shape b;
  bool complex = false;
};

/// Every rank gets what rank 0 gives, once it has got this far.
template <class Plain> Plain from_rank_0(Plain facts) {
  ranks::checkpoint();
  ranks::broadcast(std::as_writable_bytes(std::span(&facts, 1)));
  return facts;
}

/// The same while `rt` lives.
inline bool from_rank_0(runtime& rt, bool fact) {
  if (rt.ranks() == 1) return fact;
  const data<int> shared = rt.make<int>(1, owner(0));
  rt.task(write(shared)).name("decide").run([fact](std::span<int> x) { x[0] = fact ? 1 : 0; });
  return rt.acquire(read(shared))[0] != 0;
}

/// A matrix of `size` on rank 0, and an empty one elsewhere.
template <class T> dense<T> on_rank_0(const io::shape& size) {
  return dense<T>(ranks::own() == 0 ? size : io::shape{});
}

/// A loan of rank 0's `memory`.
template <class Element>
auto lend(runtime& rt, const linalg::grid& grid, const io::shape& size, matrix_view<Element> memory,
          std::size_t tile) {
  return linalg::matrix(rt, grid.only(rank(0)), size.rows, size.columns, memory, tile);
}

/// The fraction of `overwrite`'s copy that is in this machine's memory.
inline double spread_share() { return ranks::count() > 1 ? ranks::node_share() : 0; }

enum class old_contents : std::uint8_t { unused, used };

/// Has `routine` overwrite rank 0's `memory`, and waits for that on every rank. Tasks run where
/// their output is, so with several ranks the routine is given a copy on the grid.
template <class T, class Routine>
void overwrite(runtime& rt, const linalg::grid& grid, const io::shape& size, matrix_view<T> memory,
               std::size_t tile, old_contents old, const Routine& routine) {
  linalg::matrix<T> home = lend(rt, grid, size, memory, tile);
  if (rt.ranks() == 1) {
    routine(home);
  } else {
    linalg::matrix<T> spread(rt, grid, size.rows, size.columns, tile);
    if (old == old_contents::used) linalg::copy(rt, home, spread);
    routine(spread);
    linalg::copy(rt, spread, home);
  }
  home.flush();
  rt.wait();
  home.release();
}

} // namespace quiesce::cli
