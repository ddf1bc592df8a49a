#include "support/random_graph.hpp"

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

namespace quiesce::testing {
namespace {

/// One datum, and what the sequential run says of it.
struct slot {
  std::vector<std::uint64_t> expected;
  bool poisoned = false;
  std::vector<std::uint64_t> lent_memory;
  loan<std::uint64_t> lent;
  data<std::uint64_t> handle;
};

class program {
public:
  program(runtime& rt, std::uint64_t seed, const graph_shape& shape, const submitter& submit)
      : rt_(rt), random_(seed), shape_(shape), submit_(submit),
        slots_(static_cast<std::size_t>(shape.data)) {}

  void run() {
    for (slot& each : slots_) renew(each);
    for (int i = 0; i < shape_.tasks; ++i) {
      add_task();
      switch (below(60)) {
      case 0: compare(pick()); break;
      case 1: change_through_view(pick()); break;
      case 2: renew(pick()); break;
      case 3: check_event(events_[below(events_.size())]); break;
      case 4: drain(rt_); break;
      case 5: members_.emplace(rt_); break;
      case 6:
        if (members_) drain(*members_);
        break;
      default: break;
      }
    }
    for (slot& each : slots_) compare(each);
    for (const auto& each : events_) check_event(each);
    for (slot& each : slots_) end_loan(each);
    members_.reset();
    drain(rt_);
  }

private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  slot& pick() { return slots_[below(slots_.size())]; }

  template <class Waitable> void drain(Waitable& tasks) {
    while (throws_planted([&] { tasks.wait(); })) {
      if (!shape_.failures) throw difference("a wait threw");
    }
  }

  void end_loan(slot& each) {
    if (!each.lent) return;
    if (throws_planted([&] { each.lent.release(); }) != each.poisoned) {
      throw difference("a loan ended with the wrong outcome");
    }
    if (!each.poisoned && each.lent_memory != each.expected) {
      throw difference("a loan left the wrong contents");
    }
    each.lent = {};
  }

  /// Drops the datum, whatever still needs it, and starts another.
  void renew(slot& each) {
    end_loan(each);
    each.expected.resize(below(8) == 0 ? 0 : 1 + below(shape_.largest));
    std::ranges::generate(each.expected, std::ref(random_));
    each.poisoned = false;
    if (below(2) == 0) {
      each.lent_memory = each.expected;
      each.lent = rt_.borrow(std::span{each.lent_memory});
      each.handle = each.lent;
    } else {
      each.handle = rt_.make<std::uint64_t>(each.expected.size());
      std::ranges::copy(each.expected, rt_.acquire(write(each.handle)).begin());
    }
  }

  void add_task() {
    slot& out = pick();
    const auto input = [&]() -> slot& {
      slot* chosen = &out;
      while (chosen == &out) chosen = &pick();
      return *chosen;
    };
    slot& a = input();
    slot& b = input();
    const mix_kernel kernel{random_(), below(3) != 0};
    const bool throws = shape_.failures && below(100) == 0;
    const std::size_t recent = std::min<std::size_t>(events_.size(), 6);
    const auto [after, after_status] = recent > 0 && below(4) == 0
                                           ? events_[events_.size() - 1 - below(recent)]
                                           : std::pair{event{}, status::done};
    const std::size_t place = below(rt_.devices().size() + 1);
    const event submitted =
        submit_(rt_, {a.handle, b.handle, out.handle, kernel, throws,
                      below(4) == 0 ? static_cast<int>(below(5)) - 2 : 0, after,
                      members_ && below(2) == 0 ? &*members_ : nullptr,
                      place < rt_.devices().size() ? &rt_.devices()[place] : nullptr});

    const bool cancelled = a.poisoned || b.poisoned || (kernel.keeps_old && out.poisoned) ||
                           after_status != status::done;
    events_.emplace_back(submitted, cancelled ? status::cancelled
                                    : throws  ? status::failed
                                              : status::done);
    out.poisoned = cancelled || throws;
    kernel(std::span<const std::uint64_t>(a.expected), std::span<const std::uint64_t>(b.expected),
           std::span(out.expected));
  }

  void compare(slot& each) {
    const bool threw = throws_planted([&] {
      if (!std::ranges::equal(rt_.acquire(read(each.handle)), each.expected)) {
        throw difference("a view showed the wrong contents");
      }
    });
    if (threw != each.poisoned) throw difference("a view had the wrong outcome");
  }

  void change_through_view(slot& each) {
    if (each.poisoned) {
      std::ranges::copy(each.expected, rt_.acquire(write(each.handle)).begin());
      each.poisoned = false;
    } else {
      for (std::uint64_t& value : rt_.acquire(update(each.handle))) value += 7;
      for (std::uint64_t& value : each.expected) value += 7;
    }
  }

  static void check_event(const std::pair<event, status>& each) {
    const bool threw = throws_planted([&] { each.first.wait(); });
    if (each.first.status() != each.second || threw != (each.second != status::done)) {
      throw difference("an event had the wrong outcome");
    }
  }

  runtime& rt_;
  std::mt19937_64 random_;
  const graph_shape& shape_;
  const submitter& submit_;
  std::vector<slot> slots_;
  std::vector<std::pair<event, status>> events_;
  std::optional<group> members_;
};

} // namespace

event submit_on_cpu(runtime& rt, const random_task& task) {
  return task.submit(rt, [](auto builder) { return builder; });
}

std::string run_random_graph(runtime& rt, std::uint64_t seed, const graph_shape& shape,
                             const submitter& submit) {
  return first_difference(seed, [&] { program(rt, seed, shape, submit).run(); });
}

} // namespace quiesce::testing
