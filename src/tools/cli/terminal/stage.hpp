// Shows what the command is doing, once it has run for long enough that somebody may wonder.
#pragma once

#include "tools/cli/terminal/progress_bar.hpp"
#include "tools/io/input.hpp"

#include <quiesce/runtime.hpp>

#include <thread>

namespace quiesce::cli {

/// The share of a stage that is done, or a negative number if that is not known. It is called on
/// another thread.
using gauge = std::function<double()>;

/// Keeps a progress bar up to date while it lives, on rank 0. Nothing may be printed meanwhile.
class stage {
public:
  /// `doing` is ASCII.
  explicit stage(std::string doing, gauge done = {});
  stage(const stage&) = delete;

private:
  void draw() noexcept;

  const std::string doing_;
  const gauge done_;
  /// It belongs to the painter while there is one.
  progress_bar bar_;
  std::jthread painter_;
};

template <class Work> auto during(const stage&, const Work& work) { return work(); }

/// For tasks from now on that take about so many `flops`, shared evenly among the ranks.
gauge flops_gauge(const runtime& rt, double flops);

/// Opens one file, and knows how much of it has been read.
class file_gauge {
public:
  io::input open(const std::string& path) const { return io::input::from_file(path, share_); }
  double operator()() const noexcept { return *share_; }

private:
  std::shared_ptr<std::atomic<double>> share_ = std::make_shared<std::atomic<double>>(-1);
};

} // namespace quiesce::cli
