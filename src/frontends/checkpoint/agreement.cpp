#include "frontends/checkpoint/agreement.hpp"

#include <quiesce/error_type.hpp>

#include <fmt/format.h>

#include <cstring>
#include <future>

namespace quiesce::checkpoints {
namespace {

/// A rank's report is its sums, and then the text of its error.
constexpr std::size_t text_words = 512;

[[maybe_unused]] const bool is_registered = [] {
  register_error<checkpoint_error>(
      "quiesce::checkpoint_error",
      [](packer& out, const checkpoint_error& error) { out(std::string(error.what())); },
      [](unpacker& in) {
        std::string text;
        in(text);
        return checkpoint_error(text);
      });
  return true;
}();

/// For a task: another thread calls `action`, which waits for the disk, and another task has the
/// core meanwhile. The wait is timed, so that exit knows that it will end by itself.
void off_the_cores(runtime& rt, const std::function<void()>& action, location where) {
  promise done(rt, where);
  const event finished = done.event();
  std::future<void> result;
  try {
    result = std::async(std::launch::async, [&] {
      const std::shared_ptr<void> signal(nullptr, [&done](void*) { done.complete(); });
      action();
    });
  } catch (const std::system_error&) { // There is no thread to be had.
    done.complete();
    return action();
  }
  while (!finished.wait_for(std::chrono::hours(1), where)) {
  }
  result.get();
}

/// Every rank submits a task for each rank, and gets the event of its own.
template <class Submit> event on_each_rank(const runtime& rt, Submit submit) {
  event own;
  for (int each = 0; each < rt.ranks(); ++each) {
    event task = submit(rank(each));
    if (each == rt.rank()) own = std::move(task);
  }
  return own;
}

} // namespace

data<char> start_on_first_rank(runtime& rt, std::function<void()> action, const event& earlier,
                               location where) {
  const data<char> started = rt.make<char>(1, owner(0), where);
  rt.task(write(started))
      .name("start a checkpoint")
      .after(rt.rank() == 0 ? earlier : event())
      .run(
          [&rt, action = std::move(action), where](std::span<char> token) {
            token[0] = 0;
            off_the_cores(rt, action, where);
          },
          where);
  data<char> own = rt.make<char>(0, where);
  on_each_rank(rt, [&](rank each) {
    return rt.task(read(started), write(own))
        .name("start a checkpoint")
        .on(each)
        .run([](auto, auto) {}, where);
  });
  return own;
}

agreement::agreement(runtime& rt, std::size_t items, location where)
    : rt_(rt), where_(where), sums_(rt.make<std::uint64_t>(items, where)) {
  rt.task(write(sums_))
      .name("checksums")
      .run([](std::span<std::uint64_t> all) { std::ranges::fill(all, 0); }, where);
}

event agreement::conclude(std::function<void()> finish,
                          std::function<void(const std::vector<sums>&)> judge,
                          std::function<void()> clean_up) {
  const auto report = [&rt = rt_, where = where_, problem = error, finish = std::move(finish)](
                          std::span<const std::uint64_t> own, std::span<std::uint64_t> words) {
    problem->attempt([&] { off_the_cores(rt, finish, where); });
    std::ranges::fill(words, 0);
    std::ranges::copy(own, words.begin());
    const std::span<std::byte> room = std::as_writable_bytes(words.last(text_words));
    problem->text().copy(reinterpret_cast<char*>(room.data()), room.size() - 1);
  };
  access_list reports;
  on_each_rank(rt_, [&](rank each) {
    const auto words =
        rt_.make<std::uint64_t>(sums_.size() + text_words, owner(each.value), where_);
    reports.push_back(read(words));
    return rt_.task(read(sums_), write(words)).name("report on a checkpoint").run(report, where_);
  });

  const auto decide = [&rt = rt_, where = where_, judge = std::move(judge)](std::span<char> token,
                                                                            arguments given) {
    token[0] = 0;
    std::vector<sums> by_rank;
    for (std::size_t each = 0; each < given.size(); ++each) {
      const std::span<const std::uint64_t> words = given.array<const std::uint64_t>(each);
      const std::string text = reinterpret_cast<const char*>(words.last(text_words).data());
      if (!text.empty())
        throw checkpoint_error(given.size() > 1 ? fmt::format("on rank {}, {}", each, text) : text);
      by_rank.emplace_back(words.begin(), words.end() - text_words);
    }
    off_the_cores(rt, [&] { judge(by_rank); }, where);
  };
  const data<char> outcome = rt_.make<char>(1, owner(0), where_);
  rt_.task(write(outcome), reports).name("conclude a checkpoint").run(decide, where_);
  rt_.task(update(outcome))
      .name("conclude a checkpoint")
      .always()
      .run([&rt = rt_, where = where_, clean_up = std::move(clean_up)](
               std::span<char>) { off_the_cores(rt, clean_up, where); },
           where_);
  return on_each_rank(rt_, [&](rank each) {
    return rt_.task(read(outcome)).name("checkpoint").on(each).run([](auto) {}, where_);
  });
}

} // namespace quiesce::checkpoints
