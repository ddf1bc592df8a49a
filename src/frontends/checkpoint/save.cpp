// Submits the tasks that save a checkpoint.
#include "frontends/checkpoint/array_writer.hpp"
#include "frontends/checkpoint/piece.hpp"
#include "frontends/checkpoint/snapshot.hpp"

#include <fmt/format.h>

namespace quiesce::checkpoints {
namespace {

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

  void copy_item(item& subject) const {
    take_snapshot(rt_, subject, earlier_[0], results_, where_);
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
    fail_save(results_, names_[index], refusal);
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
      const data<std::size_t> size = make_on<std::size_t>(rt_, each.owner, where_, std::size_t{1});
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
    data<std::size_t> ends = make_on<std::size_t>(rt_, pieces[0].owner, where_, pieces.size());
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
        carried = make_on<std::byte>(rt_, pieces[i].owner, where_, std::size_t{0});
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
      for (; index < all.size(); ++index) tasks.copy_item(all[index]);
    }
    for (index = 0; index < all.size(); ++index) tasks.write_item(index, std::move(all[index]));
  } catch (const usage_error& refusal) {
    // Such as for data that was never written. The tasks so far still have to be cleaned up after.
    tasks.fail(index, refusal);
  }
  return tasks.finish();
}

} // namespace quiesce
