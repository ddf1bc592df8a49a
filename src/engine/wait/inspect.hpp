// Walks the graph while it runs, from a node to those that wait for it.
//
// The graph keeps no edges for this: they are read off the data's queues, the followers and the
// fences. "B cannot end before A" stays true once it is, so a walk needs no snapshot.
#pragma once

#include "engine/wait/registry.hpp"

#include <map>
#include <unordered_map>
#include <vector>

namespace quiesce::detail {

/// Leads to a node that cannot end before the one that the step starts from.
struct step {
  enum class reason : std::uint8_t { data, after, parent, member, earlier_fence, blocked };

  handle<node> to;
  reason why;
  /// For `data`: which of the uses of `to`.
  std::uint32_t use = 0;
  /// For `blocked`: the thread that holds `to` and waits.
  const blocked_thread* thread = nullptr;
};

class graph_walker {
public:
  /// Steps through blocked threads are taken for `threads`; through timed waits only if told to.
  graph_walker(const std::vector<blocked_thread>& threads, bool through_timed_waits);

  /// Appends nothing if `from` has ended. Steps that lead quickly to a waiter come first.
  void add_steps(node& from, std::vector<step>& steps);
  std::vector<step> steps_from(node& from) {
    std::vector<step> steps;
    add_steps(from, steps);
    return steps;
  }

private:
  /// The uses from `first` on that are granted together, and the steps to those that are granted
  /// next.
  struct shared_run {
    std::uint64_t first;
    std::vector<step> next;
    std::size_t times_taken = 0;
  };

  void add_data_steps(const edge& use, std::vector<step>& steps);

  std::unordered_multimap<const node*, const blocked_thread*> waiting_for_;
  /// By datum and the sequence number of the use that ends the run. Without it, N readers would
  /// cost N * N.
  std::map<std::pair<const datum*, std::uint64_t>, shared_run> runs_;
};

/// What cannot end before `roots` do, nearest first, up to about `most` nodes. It also steps
/// through the waits of `threads`.
std::vector<handle<node>> nodes_behind(std::vector<handle<node>> roots, std::size_t most = SIZE_MAX,
                                       const std::vector<blocked_thread>& threads = {});

/// One line for each step of `path`, from its end back to `start`: the order in which a reader
/// asks "and why is that not done?". It shows only the two ends of a long path.
std::string describe_path(node& start, const std::vector<step>& path);

/// `the main thread waits in event::wait at solver.cpp:12 for ...`
std::string describe_wait(const blocked_thread& thread);

} // namespace quiesce::detail
