#include "tools/cli/report/report.hpp"

#include "base/text/text.hpp"
#include "tools/cli/report/drawings.hpp"
#include "tools/cli/report/units.hpp"
#include "tools/cli/terminal/console.hpp"
#include "tools/cli/terminal/stage.hpp"
#include "tools/io/error.hpp"

#include <filesystem>

namespace quiesce::cli {
namespace {

bool names_a_graph(const report_job& job) {
  const std::string ending =
      detail::lower_case(std::filesystem::path(*job.output).extension().string());
  const bool is_graph = ending == ".dot" || ending == ".gv";
  if (!is_graph && ending != ".html" && ending != ".htm")
    throw io::error("{}: cannot tell the format; the name must end in .html or .dot", *job.output);
  if (std::error_code absent; std::filesystem::equivalent(job.trace, *job.output, absent))
    throw io::error("{}: it is the trace, which would be lost", *job.output);
  return is_graph;
}

/// Gathers the small pieces that `produce` writes.
void write_whole(io::output_file& file, const std::function<void(const io::byte_sink&)>& produce) {
  constexpr std::size_t block = std::size_t{1} << 20U;
  std::string gathered;
  produce([&](std::string_view piece) {
    gathered += piece;
    if (gathered.size() < block) return;
    file.write(gathered);
    gathered.clear();
  });
  file.write(gathered);
  file.finish();
}

} // namespace

void report(const report_job& job) {
  using namespace reporting;
  // Another rank may have a trace and an output of its own. If they are rank 0's, it does no harm
  // to replace the file with the same bytes.
  if (std::error_code absent;
      !prints() && !(job.output && std::filesystem::is_regular_file(job.trace, absent)))
    return;
  const bool is_graph = job.output && names_a_graph(job);
  if (job.all_tasks && !is_graph)
    throw io::error("--all-tasks needs an --output that ends in .dot");
  std::optional<io::output_file> output;
  if (job.output) output.emplace(*job.output);

  const file_gauge done;
  const trace run =
      during(stage("reading", done), [&] { return read_trace(done.open(job.trace)); });
  const analysis facts = during(stage("analysing"), [&] { return analyse(run); });
  const report_text text = put_in_words(run, facts);
  const bool merged = is_graph && !job.all_tasks && facts.tasks > most_drawn_tasks;
  if (output) {
    const stage writing("writing");
    write_whole(*output, [&](const io::byte_sink& out) {
      is_graph ? write_graph(out, run, facts, merged) : write_page(out, run, facts, text);
    });
  }
  (output && output->is_standard_output() ? print_aside : print)(for_terminal(text));
  if (merged) {
    print_aside(
        fmt::format("quiesce: the graph has a node for each name, since there are more than "
                    "{} tasks; --all-tasks gives each its own\n",
                    show_count(most_drawn_tasks)));
  }
  if (output) output->commit();
}

} // namespace quiesce::cli
