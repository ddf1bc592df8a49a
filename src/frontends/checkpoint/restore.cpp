// Lists, checks and restores a checkpoint.
#include "frontends/checkpoint/agreement.hpp"
#include "frontends/checkpoint/folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

namespace quiesce::checkpoints {
namespace {

/// After this runtime's saves to it.
std::optional<fs::path> await_checkpoint(const runtime& rt, const fs::path& folder,
                                         location where) {
  latest_saves(rt, folder)[1].wait(where);
  return find_checkpoint(folder);
}

std::string describe(const checkpoint_entry& entry) {
  return entry.shape.empty() ? fmt::format("one {}", entry.type)
                             : fmt::format("{} of {}", fmt::join(entry.shape, " x "), entry.type);
}

struct stored_array {
  std::uint64_t read(std::size_t chunk, const elements& target = {}) const {
    return read_chunk(folder / format.file_of(chunk), format, chunk, target);
  }

  fs::path folder;
  array_format format;
  std::uint64_t checksum;
};
using shared_array = std::shared_ptr<const stored_array>;

std::vector<shared_array> open_arrays(const fs::path& folder, const std::vector<item>& items) {
  const checksums listed = read_group(folder);
  std::vector<shared_array> arrays;
  for (const item& each : items) {
    if (!listed.contains(each.name)) {
      std::string names;
      for (const auto& [name, sum] : listed)
        names += fmt::format("{} \"{}\"", names.empty() ? "" : ",", name);
      throw checkpoint_error(fmt::format("{} has no \"{}\"; it has{}", folder.string(), each.name,
                                         names.empty() ? " nothing" : names));
    }
    const array_format format = read_array(folder / each.name);
    if (format.entry != each.format.entry) {
      throw checkpoint_error(fmt::format("\"{}\" is {} in {}, but {} in the program", each.name,
                                         describe(format.entry), folder.string(),
                                         describe(each.format.entry)));
    }
    arrays.push_back(std::make_shared<const stored_array>(
        stored_array{folder / each.name, format, listed.at(each.name)}));
  }
  return arrays;
}

/// The ranks share the chunks out. Throws on all of them alike.
void check_arrays(runtime& rt, agreement& results, const std::vector<shared_array>& arrays,
                  location where) {
  const auto ranks = static_cast<std::size_t>(rt.ranks());
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const shared_array& array = arrays[index];
    for (std::size_t chunk = (static_cast<std::size_t>(rt.rank()) + index) % ranks;
         chunk < array->format.chunk_count(); chunk += ranks) {
      rt.task(results.adding())
          .name("check a checkpoint")
          .run(
              [array, index, chunk, problem = results.error](std::span<std::uint64_t> sums) {
                problem->attempt([&] { sums[index] += array->read(chunk); });
              },
              where);
    }
  }
  const auto judge = [arrays](const std::vector<agreement::sums>& by_rank) {
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      std::uint64_t sum = checksum_of(arrays[index]->format);
      for (const agreement::sums& each : by_rank) sum += each[index];
      if (sum == arrays[index]->checksum) continue;
      throw checkpoint_error(fmt::format("{} is damaged: its files do not match the checkpoint's "
                                         "checksum, so some have been changed or are another's",
                                         arrays[index]->folder.string()));
    }
  };
  results.conclude([] {}, judge, [] {}).wait(where);
}

/// Submits the tasks that fill this rank's blocks. A chunk that several small ones need is read
/// once, into data of its own, unless a cap on memory leaves no room for the four that one may
/// need.
void load_blocks(runtime& rt, item subject, const shared_array& array, group& tasks,
                 location where) {
  const array_format& format = array->format;
  std::vector<block> blocks = std::exchange(subject.blocks, {});
  std::erase_if(blocks, [&rt](const block& each) { return !is_here(rt, each); });
  const auto target = std::make_shared<const item>(std::move(subject));
  const bool has_room = format.chunk_bytes() <= most_in_a_chunk(rt);
  const auto shared_chunks = [&](const block& each) {
    const area all = target->area_of(each);
    const bool is_small = 2 * all.rows * all.columns <= format.chunk_rows * format.chunk_columns;
    std::vector<std::size_t> chunks = format.chunks_in(all);
    if (!is_small || !has_room || chunks.size() > 4) chunks.clear();
    return chunks;
  };
  std::map<std::size_t, std::pair<data<std::byte>, std::size_t>> loaded;
  for (const block& each : blocks) {
    for (const std::size_t chunk : shared_chunks(each)) ++loaded[chunk].second;
  }
  for (const block& each : blocks) {
    access_list accesses;
    each.add_to(accesses, true);
    for (const std::size_t chunk : shared_chunks(each)) {
      auto& [bytes, users] = loaded[chunk];
      if (!bytes) {
        bytes = rt.make<std::byte>(format.chunk_bytes(), where);
        rt.task(write(bytes))
            .name("read a checkpoint")
            .in(tasks)
            .run(
                [array, chunk](std::span<std::byte> room) {
                  array->read(chunk, elements_of(array->format, chunk, room.data()));
                },
                where);
      }
      accesses.push_back(read(bytes));
      if (--users == 0) bytes = {};
    }
    const auto fill = [array, target, all = target->area_of(each),
                       bytes_in = each.bytes_in](arguments given) {
      const array_format& stored = array->format;
      const matrix_view<std::byte> bytes = bytes_in(given, 0);
      if (bytes.rows() * bytes.columns() != all.rows * all.columns * stored.element_size)
        throw checkpoint_error(
            fmt::format("\"{}\" was resized while it was restored", target->name));
      for (std::size_t next = 1; const std::size_t chunk : stored.chunks_in(all)) {
        const elements into = target->elements_in(all, bytes);
        if (given.size() == 1) {
          array->read(chunk, into);
        } else {
          auto* const first = const_cast<std::byte*>(given.array<const std::byte>(next++).data());
          copy_common(elements_of(stored, chunk, first), into, stored.element_size);
        }
      }
    };
    rt.task(std::move(accesses))
        .name("restore a checkpoint")
        .on(rank(rt.rank()))
        .in(tasks)
        .run(fill, where);
  }
}

} // namespace
} // namespace quiesce::checkpoints

namespace quiesce {

std::optional<checkpoint_contents> list_checkpoint(runtime& rt, const std::filesystem::path& folder,
                                                   location where) {
  using namespace checkpoints;
  const std::optional<fs::path> found = await_checkpoint(rt, resolve_folder(folder), where);
  std::optional<checkpoint_contents> contents;
  // No rank goes on to a save until all have looked.
  agreement results(rt, 1, where);
  results.error->attempt([&] {
    if (!found) return;
    contents.emplace();
    for (const auto& [name, sum] : read_group(*found))
      contents->emplace(name, read_array(*found / name).entry);
  });
  rt.task(results.adding())
      .name("list a checkpoint")
      .run([is_there =
                found.has_value()](std::span<std::uint64_t> sums) { sums[0] += is_there ? 1 : 0; },
           where);
  const auto judge = [folder](const std::vector<agreement::sums>& by_rank) {
    if (std::ranges::count(by_rank, by_rank[0]) == std::ssize(by_rank)) return;
    throw checkpoint_error(fmt::format(
        "only some ranks see {}; it has to be on a file system that they share", folder.string()));
  };
  results.conclude([] {}, judge, [] {}).wait(where);
  return contents;
}

void restore(runtime& rt, const std::filesystem::path& folder,
             const std::vector<checkpoint_item>& items, location where) {
  using namespace checkpoints;
  std::vector<item> all = prepare_items(rt, items);
  for (const item& each : all) {
    if (!each.value.empty() && !each.variable)
      throw usage_error(
          fmt::format("\"{}\" cannot be restored, since it is not a variable", each.name));
  }
  const std::optional<fs::path> found = await_checkpoint(rt, resolve_folder(folder), where);
  agreement results(rt, all.size(), where);
  std::vector<shared_array> arrays;
  std::vector<std::pair<void*, std::vector<std::byte>>> numbers;
  results.error->attempt([&] {
    if (!found)
      throw checkpoint_error(fmt::format("there is no checkpoint in {}", folder.string()));
    arrays = open_arrays(*found, all);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i].variable) continue;
      auto& [variable, bytes] = numbers.emplace_back(all[i].variable, all[i].value);
      arrays[i]->read(0, elements_of(arrays[i]->format, 0, bytes.data()));
    }
  });
  check_arrays(rt, results, arrays, where);

  // No rank goes on to replace the folder until all have read it.
  agreement loads(rt, 0, where);
  group tasks(rt, where);
  loads.error->attempt([&] {
    for (std::size_t i = 0; i < all.size(); ++i)
      load_blocks(rt, std::move(all[i]), arrays[i], tasks, where);
    tasks.wait(where);
  });
  static_cast<void>(tasks.other_errors()); // The first stands for all.
  loads.conclude([] {}, [](const auto&) {}, [] {}).wait(where);
  for (const auto& [variable, bytes] : numbers) std::memcpy(variable, bytes.data(), bytes.size());
}

} // namespace quiesce
