// Submits the tasks that save a checkpoint.
//
// Later work that changes an item has to wait for the tasks that read it. So if there is room,
// those only copy it, and the disk gets the copy.
#include "base/host/limits.hpp"
#include "frontends/checkpoint/agreement.hpp"
#include "frontends/checkpoint/folder.hpp"
#include "frontends/checkpoint/piece.hpp"

#include <fmt/core.h>

#include <cstring>

namespace quiesce::checkpoints {
namespace {

/// What one rank's tasks of a save share.
struct save_state {
  /// Adds a file to those that have to reach the disk.
  void note_written(fs::path file) {
    const std::lock_guard lock(mutex);
    written.push_back(std::move(file));
  }

  fs::path staged;
  std::mutex mutex;
  std::vector<fs::path> written;
  /// On rank 0.
  std::unique_ptr<replacement> right;
};

/// Writes files of one item. A rank that has only a replica works out the checksum alone.
struct array_writer {
  std::uint64_t write_metadata(const array_format& format) const {
    if (writes_files) {
      write_text(folder / metadata_file, array_metadata(format));
      state->note_written(folder / metadata_file);
    }
    return checksum_of(format);
  }

  std::uint64_t write(const array_format& format, std::size_t chunk,
                      std::span<const elements> sources) const {
    if (!writes_files) return write_chunk(std::nullopt, format, chunk, sources);
    const fs::path file = folder / format.file_of(chunk);
    state->note_written(file);
    return write_chunk(file, format, chunk, sources);
  }

  std::uint64_t write_all(const array_format& format, const elements& source) const {
    std::uint64_t sum = write_metadata(format);
    for (std::size_t chunk = 0; chunk < format.chunk_count(); ++chunk)
      sum += write(format, chunk, {&source, 1});
    return sum;
  }

  std::shared_ptr<save_state> state;
  fs::path folder;
  bool writes_files;
};

/// For a block that is placed by its size at the save: one beside parts, or an array's bytes.
void check_size(const std::string& name, matrix_view<std::byte> bytes, std::size_t expected) {
  if (bytes.rows() * bytes.columns() == expected) return;
  throw checkpoint_error(fmt::format(
      "a piece of \"{}\" was resized by a task that had not ended at the save; wait for it first",
      name));
}

class saver {
public:
  saver(runtime& rt, const fs::path& folder, const std::vector<item>& items, location where)
      : rt_(rt), folder_(folder), where_(where), earlier_(latest_saves(rt, folder)),
        results_(rt, items.size(), where) {
    state_->staged = staging_folder(folder);
    for (const item& each : items) names_.push_back(each.name);
    started_ = start_on_first_rank(
        rt,
        [state = state_, folder, names = names_] {
          state->right = std::make_unique<replacement>(folder, names);
        },
        earlier_[1], where);
  }

  /// Replaces the item's blocks by copies.
  void take_snapshot(std::size_t index, item& subject) const {
    for (block& each : subject.blocks) {
      const std::size_t height =
          each.rows * (subject.is_row_major ? 1 : subject.format.element_size);
      // Chunks that span pieces are written by one of their owners, so all ranks know the copies.
      const std::optional<int> keeper = subject.is_tiled() ? std::nullopt : each.owner;
      // Only its owner knows the size of what has been resized.
      block copy =
          subject.may_be_resized()
              ? copy_resizable(index, each,
                               make<std::byte>(keeper, keeper && rt_.ranks() > 1 ? 0 : height))
              : copy_fixed(index, each, make<std::byte>(keeper, height, each.columns));
      // It keeps the place and the size of the original, which are in elements.
      each.add_to = std::move(copy.add_to);
      each.bytes_in = copy.bytes_in;
      each.part = [cut = std::move(copy.part), scale = each.rows == 0 ? 1 : height / each.rows](
                      std::size_t i, std::size_t j, std::size_t rows, std::size_t columns) {
        return cut(i * scale, j, rows * scale, columns);
      };
    }
  }

  void write_item(std::size_t index, item subject) {
    is_replicated_.push_back(subject.is_replicated());
    const array_writer writer{state_, state_->staged / subject.name,
                              !subject.is_replicated() || rt_.rank() == 0};
    const std::vector<block> blocks = std::exchange(subject.blocks, {});
    const auto shared = std::make_shared<const item>(std::move(subject));
    if (!shared->value.empty()) {
      submit_write(index, {}, {}, [writer, shared](const arguments&) {
        const std::size_t size = shared->value.size();
        return writer.write_all(
            shared->format,
            {const_cast<std::byte*>(shared->value.data()), {0, 0, 1, 1}, size, size});
      });
    } else if (blocks.size() == 1 && !shared->is_tiled()) {
      write_whole(index, writer, shared, blocks[0]);
    } else if (!blocks.empty() && shared->may_be_resized()) {
      write_pieces(index, writer, shared->format, blocks);
    } else {
      if (rt_.rank() == 0 || is_replicated_.back()) {
        submit_write(index, {}, {}, [writer, shared](const arguments&) {
          return writer.write_metadata(shared->format);
        });
      }
      write_by_chunks(index, writer, shared, blocks);
    }
  }

  void fail(std::size_t index, const usage_error& refusal) const {
    results_.error->attempt([&] {
      throw checkpoint_error(
          fmt::format("\"{}\" cannot be saved: {}", names_[index], refusal.what()));
    });
  }

  event finish() {
    const auto synchronise_files = [state = state_, names = names_] {
      for (const fs::path& file : state->written) synchronise(file);
      for (const std::string& name : names) synchronise(state->staged / name);
    };
    const auto commit = [state = state_, names = names_, is_replicated = is_replicated_](
                            const std::vector<agreement::sums>& by_rank) {
      checksums totals;
      for (std::size_t i = 0; i < names.size(); ++i) {
        totals[names[i]] = by_rank[0][i];
        for (std::size_t other = 1; other < by_rank.size(); ++other) {
          if (!is_replicated[i]) {
            totals[names[i]] += by_rank[other][i];
          } else if (by_rank[other][i] != by_rank[0][i]) {
            throw checkpoint_error(fmt::format(
                "\"{}\" has no owner, and differs between ranks 0 and {}; give each rank's piece "
                "an owner, and save them together",
                names[i], other));
          }
        }
      }
      state->right->commit(group_metadata(totals));
    };
    // With no item, nothing else would follow the start.
    submit_write(0, {}, {}, nullptr);
    event saved =
        results_.conclude(synchronise_files, commit, [state = state_] { state->right.reset(); });
    note_save(rt_, folder_,
              rt_.task()
                  .name("checkpoint")
                  .on(rank(rt_.rank()))
                  .always()
                  .after(saved)
                  .run([] {}, where_));
    return saved;
  }

private:
  template <class T, class... Sizes>
  data<T, sizeof...(Sizes)> make(std::optional<int> keeper, Sizes... sizes) const {
    return keeper ? rt_.make<T>(sizes..., owner(*keeper), where_) : rt_.make<T>(sizes..., where_);
  }

  template <class Access, class Body>
  void submit_copy(std::size_t index, const block& from, const Access& to, Body body) const {
    access_list source;
    from.add_to(source, false);
    const rank runner(from.owner.value_or(rt_.rank()));
    try {
      // So at most two snapshots for one folder take memory at once.
      rt_.task(to, std::move(source))
          .name("copy for a checkpoint")
          .keeps_order()
          .on(runner)
          .after(is_here(rt_, from) ? earlier_[0] : event())
          .run(std::move(body), where_);
    } catch (const usage_error& refusal) {
      // Only its owner knows that data was never written, and has to keep in step with the others.
      fail(index, refusal);
      rt_.task(to).name("copy for a checkpoint").on(runner).run([](auto) {}, where_);
    }
  }

  block copy_resizable(std::size_t index, const block& from, const data<std::byte>& to) const {
    submit_copy(index, from, resize(to),
                [bytes_in = from.bytes_in](resizable<std::byte> copy, arguments given) {
                  const matrix_view<std::byte> bytes = bytes_in(given, 0);
                  std::copy_n(bytes.data(), bytes.rows(), copy.resize(bytes.rows()).data());
                });
    return to;
  }

  block copy_fixed(std::size_t index, const block& from, const data<std::byte, 2>& to) const {
    submit_copy(index, from, write(to),
                [name = names_[index], bytes_in = from.bytes_in,
                 problem = results_.error](matrix_view<std::byte> copy, arguments given) {
                  const matrix_view<std::byte> bytes = bytes_in(given, 0);
                  problem->attempt([&] {
                    check_size(name, bytes, copy.rows() * copy.columns());
                    for (std::size_t j = 0; j < copy.columns() && copy.rows() > 0; ++j)
                      std::memcpy(&copy(0, j), &bytes(0, j), copy.rows());
                  });
                });
    return to;
  }

  /// `body` returns what it adds to the item's checksum.
  void submit_write(std::size_t index, std::optional<int> runner, access_list sources,
                    std::function<std::uint64_t(const arguments&)> body) {
    rt_.task(read(started_), results_.adding(), std::move(sources))
        .name("write a checkpoint")
        .on(rank(runner.value_or(rt_.rank())))
        .keeps_order()
        .run(
            [index, problem = results_.error,
             body = std::move(body)](auto, std::span<std::uint64_t> sums, arguments given) {
              if (body) problem->attempt([&] { sums[index] += body(given); });
            },
            where_);
  }

  /// In one task, which knows the size even if earlier ones change it.
  void write_whole(std::size_t index, const array_writer& writer,
                   const std::shared_ptr<const item>& subject, const block& all) {
    access_list source;
    all.add_to(source, false);
    submit_write(
        index, all.owner, std::move(source),
        [writer, subject, bytes_in = all.bytes_in,
         most = most_in_a_chunk(rt_)](const arguments& given) {
          const matrix_view<std::byte> bytes = bytes_in(given, 0);
          array_format format = subject->format;
          if (format.entry.shape.size() == 1) {
            format = {{format.entry.type, {bytes.rows() / format.element_size}}, false, most};
          }
          check_size(subject->name, bytes, format.rows * format.columns * format.element_size);
          return writer.write_all(format,
                                  subject->elements_in({0, 0, format.rows, format.columns}, bytes));
        });
  }

  /// The index after each piece's last element, as of this point of the program.
  data<std::size_t> measure(const std::vector<block>& pieces, std::size_t element_size) const {
    access_list sizes;
    for (const block& each : pieces) {
      const data<std::size_t> size = make<std::size_t>(each.owner, std::size_t{1});
      sizes.push_back(read(size));
      access_list source;
      each.add_to(source, false);
      rt_.task(write(size), std::move(source))
          .name("measure for a checkpoint")
          .keeps_order()
          .run([element_size, bytes_in = each.bytes_in](
                   std::span<std::size_t> count,
                   arguments given) { count[0] = bytes_in(given, 0).rows() / element_size; },
               where_);
    }
    data<std::size_t> ends = make<std::size_t>(pieces[0].owner, pieces.size());
    rt_.task(write(ends), std::move(sizes))
        .name("measure for a checkpoint")
        .keeps_order()
        .run(
            [](std::span<std::size_t> all, arguments given) {
              for (std::size_t i = 0; i < all.size(); ++i)
                all[i] = (i == 0 ? 0 : all[i - 1]) + given.array<const std::size_t>(i)[0];
            },
            where_);
    return ends;
  }

  void write_pieces(std::size_t index, const array_writer& writer, const array_format& format,
                    const std::vector<block>& pieces) {
    const data<std::size_t> ends = measure(pieces, format.element_size);
    data<std::byte> carried;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      access_list sources;
      pieces[i].add_to(sources, false);
      sources.push_back(read(ends));
      if (carried) sources.push_back(read(carried));
      const auto piece_in = [i, type = format.entry.type, most = most_in_a_chunk(rt_),
                             bytes_in = pieces[i].bytes_in](const arguments& given) {
        return piece(type, most, given.array<const std::size_t>(1), i, bytes_in(given, 0).data(),
                     i == 0 ? std::span<const std::byte>{} : given.array<const std::byte>(2));
      };
      if (i + 1 < pieces.size()) {
        carried = make<std::byte>(pieces[i].owner, std::size_t{0});
        rt_.task(resize(carried), sources)
            .name("carry for a checkpoint")
            .keeps_order()
            .run([piece_in](resizable<std::byte> to,
                            arguments given) { piece_in(given).carry_on(to); },
                 where_);
      }
      submit_write(index, pieces[i].owner, std::move(sources),
                   [i, writer, piece_in](const arguments& given) {
                     const piece own = piece_in(given);
                     std::uint64_t sum = i == 0 ? writer.write_metadata(own.format) : 0;
                     for (const std::size_t chunk : own.own_chunks())
                       sum += writer.write(own.format, chunk, own.sources);
                     return sum;
                   });
    }
  }

  void write_by_chunks(std::size_t index, const array_writer& writer,
                       const std::shared_ptr<const item>& subject,
                       const std::vector<block>& blocks) {
    std::map<std::size_t, std::vector<const block*>> by_chunk;
    for (const block& each : blocks) {
      for (const std::size_t chunk : subject->format.chunks_in(subject->area_of(each)))
        by_chunk[chunk].push_back(&each);
    }
    for (const auto& [chunk, pieces] : by_chunk) {
      access_list sources;
      std::vector<std::pair<area, decltype(block::bytes_in)>> places;
      const std::optional<int> runner = pieces.front()->owner;
      for (const block* const each : pieces) {
        // Only what the chunk needs is sent from another rank.
        const area all = subject->area_of(*each);
        const area used =
            each->owner == runner ? all : intersect(all, subject->format.area_of(chunk));
        (used == all
             ? *each
             : each->part(used.row - all.row, used.column - all.column, used.rows, used.columns))
            .add_to(sources, false);
        places.emplace_back(used, each->bytes_in);
      }
      submit_write(index, runner, std::move(sources),
                   [writer, subject, chunk = chunk, places](const arguments& given) {
                     std::vector<elements> found;
                     for (const auto& [used, bytes_in] : places) {
                       const matrix_view<std::byte> bytes = bytes_in(given, found.size());
                       check_size(subject->name, bytes,
                                  used.rows * used.columns * subject->format.element_size);
                       found.push_back(subject->elements_in(used, bytes));
                     }
                     return writer.write(subject->format, chunk, found);
                   });
    }
  }

  runtime& rt_;
  fs::path folder_;
  location where_;
  std::array<event, 2> earlier_;
  std::shared_ptr<save_state> state_ = std::make_shared<save_state>();
  agreement results_;
  data<char> started_;
  std::vector<std::string> names_;
  std::vector<bool> is_replicated_;
};

/// Under a cap the copies would only go to the disk once more. All ranks have to decide alike, so
/// there each is assumed to have room.
bool has_room_for_copies(const runtime& rt, const std::vector<item>& items) {
  std::size_t bytes = 0;
  for (const item& each : items)
    bytes += each.format.rows * each.format.columns * each.format.element_size;
  return !rt.host_memory() && (rt.ranks() > 1 || bytes < host::available_memory() / 4);
}

} // namespace
} // namespace quiesce::checkpoints

namespace quiesce {

event save(runtime& rt, const std::filesystem::path& folder,
           const std::vector<checkpoint_item>& items, location where) {
  using namespace checkpoints;
  std::vector<item> all = prepare_items(rt, items);
  saver tasks(rt, resolve_folder(folder), all, where);
  std::size_t index = 0;
  try {
    if (has_room_for_copies(rt, all)) {
      for (; index < all.size(); ++index) tasks.take_snapshot(index, all[index]);
    }
    for (index = 0; index < all.size(); ++index) tasks.write_item(index, std::move(all[index]));
  } catch (const usage_error& refusal) {
    // Such as for data that was never written. The tasks so far still have to be cleaned up after.
    tasks.fail(index, refusal);
  }
  return tasks.finish();
}

} // namespace quiesce
