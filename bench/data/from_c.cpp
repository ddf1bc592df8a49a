// What a task costs through the C interface, beside the same task in C++.
#include "compare.hpp"
#include "rows.hpp"

#include <quiesce/quiesce.h>
#include <quiesce/quiesce.hpp>

#include <fmt/format.h>

namespace quiesce::bench {
namespace {

constexpr std::size_t task_count = 1'000'000;
constexpr std::size_t data_count = 16;

/// Task `i` updates one of `width` data, and reads the `reads` that follow it.
struct pattern {
  const char* name;
  std::size_t width;
  std::size_t reads;
};

void check(qs_status status) {
  if (status != QS_OK) throw std::runtime_error(qs_message());
}

double nanoseconds_each(double seconds, const std::vector<double>& values) {
  double total = 0;
  for (const double each : values) total += each;
  if (total != task_count) throw std::runtime_error("the tasks have left a wrong sum");
  return seconds * 1e9 / task_count;
}

double in_c(const pattern& how, int threads) {
  std::vector<double> values(data_count);
  std::vector<qs_data*> all(data_count);
  qs_runtime* rt = nullptr;
  const qs_options options{threads, "cpu", nullptr, {}};
  check(qs_runtime_create(&options, &rt));
  for (std::size_t i = 0; i < data_count; ++i)
    check(qs_data_borrow(rt, QS_DOUBLE, &values[i], 1, 1, 1, QS_NO_OWNER, &all[i]));
  const double seconds = seconds_of([&] {
    const double term = 1;
    for (std::size_t i = 0; i < task_count; ++i) {
      const std::array<qs_access, 3> accesses{{{QS_UPDATE, all[i & (how.width - 1)]},
                                               {QS_READ, all[(i + 1) % data_count]},
                                               {QS_READ, all[(i + 2) % data_count]}}};
      qs_task task{};
      task.cpu = [](const qs_view* data, const void* value) {
        *static_cast<double*>(data[0].first) += *static_cast<const double*>(value);
        return 0;
      };
      task.accesses = accesses.data();
      task.access_count = 1 + how.reads;
      task.value = &term;
      task.value_size = sizeof term;
      check(qs_submit(rt, &task, nullptr));
    }
    check(qs_wait(rt));
  });
  for (qs_data* const each : all) check(qs_data_destroy(each));
  check(qs_runtime_destroy(rt));
  return nanoseconds_each(seconds, values);
}

double in_cpp(const pattern& how, int threads) {
  std::vector<double> values(data_count);
  runtime rt({.threads = threads, .devices = "cpu"});
  std::vector<loan<double>> all;
  all.reserve(data_count);
  for (double& each : values) all.push_back(rt.borrow(std::span(&each, 1)));
  const double seconds = seconds_of([&] {
    const auto body = [term = 1.0](std::span<double> x, auto...) { x[0] += term; };
    for (std::size_t i = 0; i < task_count; ++i) {
      const auto changed = update(all[i & (how.width - 1)]);
      how.reads == 0
          ? rt.task(changed).run(body)
          : rt.task(changed, read(all[(i + 1) % data_count]), read(all[(i + 2) % data_count]))
                .run(body);
    }
    rt.wait();
  });
  all.clear();
  return nanoseconds_each(seconds, values);
}

} // namespace

void from_c(const settings& given) {
  for (const pattern& each :
       {pattern{"A chain", 1, 0}, {"16 chains", data_count, 0}, {"A stencil", data_count, 2}}) {
    compare(fmt::format("{} on {} cores", each.name, given.threads), "ns a task",
            {{"C", [&] { return in_c(each, given.threads); }},
             {"C++", [&] { return in_cpp(each, given.threads); }}},
            given.rounds);
  }
}

} // namespace quiesce::bench
