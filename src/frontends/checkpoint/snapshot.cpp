#include "frontends/checkpoint/snapshot.hpp"

#include "base/host/limits.hpp"

#include <fmt/format.h>

#include <cstring>

namespace quiesce::checkpoints {
namespace {

struct copier {
  template <class Access, class Body>
  void submit_copy(const block& from, const Access& to, Body body) const {
    access_list source;
    from.add_to(source, false);
    const rank runner(from.owner.value_or(rt.rank()));
    try {
      // So at most two snapshots for one folder take memory at once.
      rt.task(to, std::move(source))
          .name("copy for a checkpoint")
          .keeps_order()
          .on(runner)
          .after(is_here(rt, from) ? earlier : event())
          .run(std::move(body), where);
    } catch (const usage_error& refusal) {
      // Only its owner knows that data was never written, and has to keep in step with the others.
      fail_save(results, name, refusal);
      rt.task(to).name("copy for a checkpoint").on(runner).run([](auto) {}, where);
    }
  }

  block copy_resizable(const block& from, const data<std::byte>& to) const {
    submit_copy(from, resize(to),
                [bytes_in = from.bytes_in](resizable<std::byte> copy, arguments given) {
                  const matrix_view<std::byte> bytes = bytes_in(given, 0);
                  std::copy_n(bytes.data(), bytes.rows(), copy.resize(bytes.rows()).data());
                });
    return to;
  }

  block copy_fixed(const block& from, const data<std::byte, 2>& to) const {
    submit_copy(from, write(to),
                [name = name, bytes_in = from.bytes_in,
                 problem = results.error](matrix_view<std::byte> copy, arguments given) {
                  const matrix_view<std::byte> bytes = bytes_in(given, 0);
                  problem->attempt([&] {
                    check_size(name, bytes, copy.rows() * copy.columns());
                    for (std::size_t j = 0; j < copy.columns() && copy.rows() > 0; ++j)
                      std::memcpy(&copy(0, j), &bytes(0, j), copy.rows());
                  });
                });
    return to;
  }

  runtime& rt;
  const std::string& name;
  const event& earlier;
  const agreement& results;
  location where;
};

} // namespace

/// Under a cap the copies would only go to the disk once more. All ranks have to decide alike, so
/// there each is assumed to have room.
bool has_room_for_copies(const runtime& rt, const std::vector<item>& items) {
  std::size_t bytes = 0;
  for (const item& each : items)
    bytes += each.format.rows * each.format.columns * each.format.element_size;
  return !rt.host_memory() && (rt.ranks() > 1 || bytes < host::available_memory() / 4);
}

void take_snapshot(runtime& rt, item& subject, const event& earlier, const agreement& results,
                   location where) {
  const copier copies{rt, subject.name, earlier, results, where};
  for (block& each : subject.blocks) {
    const std::size_t height = each.rows * (subject.is_row_major ? 1 : subject.format.element_size);
    // Chunks that span pieces are written by one of their owners, so all ranks know the copies.
    const std::optional<int> keeper = subject.is_tiled() ? std::nullopt : each.owner;
    // Only its owner knows the size of what has been resized.
    block copy =
        subject.may_be_resized()
            ? copies.copy_resizable(each, make_on<std::byte>(rt, keeper, where,
                                                             keeper && rt.ranks() > 1 ? 0 : height))
            : copies.copy_fixed(each, make_on<std::byte>(rt, keeper, where, height, each.columns));
    // It keeps the place and the size of the original, which are in elements.
    each.add_to = std::move(copy.add_to);
    each.bytes_in = copy.bytes_in;
    each.part = [cut = std::move(copy.part), scale = each.rows == 0 ? 1 : height / each.rows](
                    std::size_t i, std::size_t j, std::size_t rows, std::size_t columns) {
      return cut(i * scale, j, rows * scale, columns);
    };
  }
}

void fail_save(const agreement& results, const std::string& name, const usage_error& refusal) {
  results.error->attempt([&] {
    throw checkpoint_error(fmt::format("\"{}\" cannot be saved: {}", name, refusal.what()));
  });
}

} // namespace quiesce::checkpoints
