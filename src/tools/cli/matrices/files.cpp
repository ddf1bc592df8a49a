#include "tools/cli/matrices/files.hpp"

#include "tools/cli/ranks/collectives.hpp"
#include "tools/cli/ranks/ranks.hpp"
#include "tools/io/choice.hpp"
#include "tools/io/error.hpp"
#include "tools/io/scalar.hpp"

namespace quiesce::cli {
namespace {

constexpr std::size_t block_elements = std::size_t{1} << 20U;

bool is_read_by_blocks(const file_layout& input) {
  return ranks::count() > 1 && input.order != io::order::any && input.size.bytes(1) > 0;
}

/// Every rank runs `steps`, in which rank 0 handles a file. They call `proceed` before each
/// collective call, so that all of them throw if that file has failed.
template <class Steps> void led_by_rank_0(runtime& rt, const Steps& steps) {
  const auto proceed = [&rt] {
    if (!from_rank_0(rt, true)) throw ranks::failed_elsewhere();
  };
  try {
    steps(proceed);
  } catch (const io::error&) {
    from_rank_0(rt, false);
    throw;
  }
  proceed();
}

/// Memory for any block of a matrix, on rank 0.
template <class T> io::buffer<T> block_buffer(const io::shape& whole) {
  return io::buffer<T>(ranks::own() == 0 ? std::min(whole.size(), block_elements) : 0);
}

template <class T> void read_by_blocks(io::reader* file, io::order along, tiled<T>& a) {
  const io::buffer<T> buffer = block_buffer<T>(a.size());
  led_by_rank_0(a.rt(), [&](const auto& proceed) {
    const auto pass_on = [&](std::size_t top, std::size_t left, const io::shape& block) {
      if (file) file->read(block, buffer.span().first(block.size()));
      proceed();
      linalg::matrix<T> part = a.tiles().part(top, left, block.rows, block.columns);
      linalg::scatter(a.rt(), {buffer.span().data(), block.rows, block.columns}, rank(0), part);
    };
    io::for_each_block(a.size(), along, block_elements, pass_on);
  });
}

template <class T>
void send_rows(std::span<const T> elements, const io::shape& block, const io::part_sink& out) {
  std::vector<T> row(block.columns);
  for (std::size_t i = 0; i < block.rows; ++i) {
    for (std::size_t j = 0; j < block.columns; ++j) row[j] = elements[i + (j * block.rows)];
    out(io::parts_of<T>(row));
  }
}

} // namespace

void input_file::open(const std::string& path, io::reading how) {
  io::file_and_member given = io::split_path(path);
  how.member = std::move(given.member);
  reader = io::open_matrix(check.watch(done.open(given.file)), how);
}

operands open_on_rank_0(const std::function<operands()>& open) {
  operands facts = ranks::own() == 0 ? open() : operands{};
  ranks::checkpoint();
  ranks::broadcast(std::as_writable_bytes(std::span(&facts, 1)));
  return facts;
}

std::string describe(const io::shape& size) {
  if (size.vector) return fmt::format("vector of {}", size.rows);
  return fmt::format("{} x {}", size.rows, size.columns);
}

std::string describe(const io::reader& file) {
  return fmt::format("{} ({})", file.name(), describe(file.shape()));
}

double bytes_on_node(const io::shape& size, std::size_t element_size, std::size_t tile) {
  return tiled_bytes(size, element_size, tile) * ranks::node_share();
}

double bytes_to_load(const file_layout& input, std::size_t element_size) {
  return ranks::count() == 1 || is_read_by_blocks(input) ? 0 : input.size.bytes(element_size);
}

template <class T>
loader<T>::loader(const input_file& file, const file_layout& input, const char* name)
    : file_(file), input_(input), doing_(fmt::format("reading {}", name)) {
  if (is_read_by_blocks(input)) return;
  const stage reading(doing_, file.done);
  whole_.emplace(file.reader ? input.size : io::shape{});
  if (file.reader) file.reader->read(input.size, whole_->elements());
}

template <class T> tiled<T> loader<T>::load(const tiling& cut, const std::string& path) {
  std::optional<dense<T>> whole = std::exchange(whole_, {});
  if (cut.rt.ranks() == 1) return {cut, std::move(*whole)};
  tiled<T> a(cut, input_.size);
  const stage reading(doing_, file_.done);
  if (!whole) {
    read_by_blocks(file_.reader.get(), input_.order, a);
  } else if (!a.empty()) {
    linalg::scatter(cut.rt, whole->view(), rank(0), a.tiles());
  }
  file_.check.require_same_on_all_ranks(cut.rt, io::split_path(path).file);
  return a;
}

template <class T> void require_finite(const tiled<T>& result, std::string_view what) {
  int overflows = 0;
  result.inspect([&](column_piece<const T> piece) {
    if (!std::ranges::all_of(piece.elements, io::is_finite<T>)) overflows = 1;
  });
  if (combined_value(result.rt(), overflows, maximum) != 0)
    throw io::error("{} is not finite: it overflows double precision; scale the input", what);
}

template <class T>
void write_result(io::writer* output, const io::shape& size, const tiled<T>& result) {
  // A stream may be the terminal itself.
  std::optional<stage> writing;
  if (output && !output->is_stream()) writing.emplace("writing");
  const io::buffer<T> buffer = block_buffer<T>(result.size());
  const io::order along = from_rank_0(result.rt(), output ? output->order() : io::order::any);
  led_by_rank_0(result.rt(), [&](const auto& proceed) {
    const auto collect = [&](const io::part_sink& out) {
      const auto pass_on = [&](std::size_t top, std::size_t left, const io::shape& block) {
        proceed();
        linalg::gather(result.rt(), result.tiles().part(top, left, block.rows, block.columns),
                       {buffer.span().data(), block.rows, block.columns}, rank(0));
        if (!out) return;
        const std::span<const T> elements = buffer.span().first(block.size());
        along == io::order::by_rows ? send_rows(elements, block, out) : out(io::parts_of(elements));
      };
      io::for_each_block(result.size(), along, block_elements, pass_on);
    };
    output ? output->write(size, io::is_complex<T>, collect) : collect({});
  });
}

template class loader<double>;
template class loader<std::complex<double>>;
template void require_finite(const tiled<double>&, std::string_view);
template void require_finite(const tiled<std::complex<double>>&, std::string_view);
template void write_result(io::writer*, const io::shape&, const tiled<double>&);
template void write_result(io::writer*, const io::shape&, const tiled<std::complex<double>>&);

} // namespace quiesce::cli
