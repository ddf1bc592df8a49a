// Empty tasks on parts, beside the same graph on separate data.
#include "compare.hpp"
#include "rows.hpp"

#include <quiesce/quiesce.hpp>

#include <fmt/format.h>

#include <array>

namespace quiesce::bench {
namespace {

constexpr std::size_t tasks = 200'000;
constexpr std::size_t width = 16;
constexpr auto nothing = [](auto...) {};

data<int> make_written(runtime& rt, std::size_t size) {
  data<int> x = rt.make<int>(size);
  rt.task(write(x)).run(nothing);
  return x;
}

std::vector<data<int>> make_separate(runtime& rt, std::size_t count) {
  std::vector<data<int>> all(count);
  for (data<int>& each : all) each = make_written(rt, width);
  return all;
}

/// Sweeps over `count` pieces with `submit(piece, parity of the sweep)`.
template <class Submit>
contender sweeping(const char* name, runtime& rt, std::size_t count, Submit submit) {
  return {name, [&rt, count, submit] {
            const double seconds = seconds_of([&] {
              for (std::size_t sweep = 0; sweep < tasks / count; ++sweep) {
                for (std::size_t i = 0; i < count; ++i) submit(i, sweep % 2);
              }
              rt.wait();
            });
            return seconds * 1e9 / tasks;
          }};
}

/// The last contender has plain tasks.
void against_plain(const std::string& title, const std::vector<contender>& all, int rounds) {
  const std::vector<double> medians = compare(title, "ns for each task", all, rounds);
  fmt::print("  times a plain task: {:.2f} kept, {:.2f} made on the fly\n",
             medians[0] / medians.back(), medians[1] / medians.back());
}

void disjoint(runtime& rt, std::size_t count, int rounds) {
  const data<int> whole = make_written(rt, count * width);
  const std::vector<data<int>> kept = whole.split(count);
  const std::vector<data<int>> plain = make_separate(rt, count);
  const auto updating = [&](const char* name, auto piece) {
    return sweeping(name, rt, count, [&rt, piece](std::size_t i, std::size_t) {
      rt.task(update(piece(i))).run(nothing);
    });
  };
  against_plain(fmt::format("{} disjoint parts, threads: {}", count, rt.threads()),
                {updating("parts, kept", [&](std::size_t i) -> auto& { return kept[i]; }),
                 updating("parts, made on the fly",
                          [&](std::size_t i) { return whole.part(i * width, width); }),
                 updating("separate data", [&](std::size_t i) -> auto& { return plain[i]; })},
                rounds);
}

/// A stencil between two grids. Without parts, a task reads its piece and both neighbours.
void overlapping(runtime& rt, std::size_t count, int rounds) {
  struct grid {
    data<int> whole;
    std::vector<data<int>> plain, inner, with_halo;

    data<int> cut(std::size_t i, std::size_t halo) const {
      return whole.part(1 + (i * width) - halo, width + (2 * halo));
    }
  };
  std::array<grid, 2> grids;
  for (grid& each : grids) {
    each.whole = make_written(rt, (count * width) + 2);
    each.plain = make_separate(rt, count + 2);
    for (std::size_t i = 0; i < count; ++i) {
      each.inner.push_back(each.cut(i, 0));
      each.with_halo.push_back(each.cut(i, 1));
    }
  }
  const auto kept = [&](std::size_t i, std::size_t from) {
    rt.task(read(grids[from].with_halo[i]), write(grids[1 - from].inner[i])).run(nothing);
  };
  const auto on_the_fly = [&](std::size_t i, std::size_t from) {
    rt.task(read(grids[from].cut(i, 1)), write(grids[1 - from].cut(i, 0))).run(nothing);
  };
  const auto separate = [&](std::size_t i, std::size_t from) {
    const std::vector<data<int>>& in = grids[from].plain;
    rt.task(read(in[i]), read(in[i + 1]), read(in[i + 2]), write(grids[1 - from].plain[i + 1]))
        .run(nothing);
  };
  against_plain(fmt::format("{} parts with halos, threads: {}", count, rt.threads()),
                {sweeping("parts, kept", rt, count, kept),
                 sweeping("parts, made on the fly", rt, count, on_the_fly),
                 sweeping("separate data", rt, count, separate)},
                rounds);
}

} // namespace

void parts(const settings& given) {
  for (const auto shape : {disjoint, overlapping}) {
    for (const std::size_t count : {10, 10'000}) {
      runtime rt({.threads = given.threads, .devices = "cpu"});
      shape(rt, count, given.rounds);
    }
  }
}

} // namespace quiesce::bench
