// The public classes of sycl_ext_oneapi_graph.
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/graph/modifiable_graph.hpp"
#include "frontends/sycl/graph_commands.hpp"

#include <fmt/format.h>

#include <fstream>
#include <iomanip>

namespace sycl {

namespace ext::oneapi::experimental {
namespace {

using sycl::detail::internals;
using sycl::detail::modifiable_graph;
using sycl::detail::node_state;

std::vector<node> nodes_at(const std::shared_ptr<modifiable_graph>& graph,
                           std::span<const std::size_t> indices) {
  std::vector<node> all;
  for (const std::size_t index : indices)
    all.push_back(internals::make<node>(node_state{graph, index}));
  return all;
}

} // namespace

node_type node::get_type() const { return state_.graph->at(state_.index).type; }

std::vector<node> node::get_predecessors() const {
  return nodes_at(state_.graph, state_.graph->at(state_.index).predecessors);
}

std::vector<node> node::get_successors() const {
  return nodes_at(state_.graph, state_.graph->at(state_.index).successors);
}

node node::get_node_from_event(const event& recorded) {
  const auto& record = internals::state(recorded).record;
  auto graph = record && record->recorded_as ? record->recorded_as->first.lock() : nullptr;
  if (!graph) sycl::detail::fail(errc::invalid, "the event is not that of a command in a graph");
  return node({std::move(graph), record->recorded_as->second});
}

void command_graph<graph_state::executable>::update(const command_graph<>& source) {
  const modifiable_graph& model = *internals::state(source);
  if (!state_->is_updatable)
    sycl::detail::fail(errc::invalid, "the graph was finalized without property::graph::updatable");
  if (model.own_queue->owner != state_->owner || model.own_queue->target != state_->target)
    sycl::detail::fail(errc::invalid, "a graph is updated only from one of its device and context");
  sycl::detail::translated([&] { state_->assign(model.commands()); });
}

std::string command_graph<graph_state::executable>::ext_quiesce_report() const {
  return sycl::detail::translated([&] { return state_->report(); });
}

command_graph<>::command_graph(const context& in, const device& on, list given, location where)
    : state_(std::make_shared<modifiable_graph>(in, on, given, where)) {}

command_graph<graph_state::executable> command_graph<>::finalize(list given, location where) const {
  return sycl::detail::translated([&] {
    auto made = std::make_shared<sycl::detail::executable_graph>(
        own_queue(), given.has_property<property::graph::updatable>(), where);
    made->assign(state_->commands());
    return internals::make<command_graph<graph_state::executable>>(std::move(made));
  });
}

void command_graph<>::begin_recording(const std::vector<queue>& sources, list /*given*/) {
  state_->begin_recording(sources);
}
void command_graph<>::end_recording() { state_->end_recording(); }
void command_graph<>::end_recording(const std::vector<queue>& sources) {
  state_->end_recording(sources);
}

sycl::detail::queue_state& command_graph<>::own_queue() const noexcept {
  return *state_->own_queue;
}

node command_graph<>::add_group(sycl::detail::command_group& group, list given) {
  return internals::make<node>(node_state{state_, state_->add(group, internals::state(given))});
}

void command_graph<>::make_edge(const node& from, const node& to) {
  state_->make_edge(internals::state(from), internals::state(to));
}

std::vector<node> command_graph<>::get_nodes() const {
  std::vector<node> all;
  for (std::size_t i = 0, count = state_->size(); i < count; ++i)
    all.push_back(internals::make<node>(node_state{state_, i}));
  return all;
}

std::vector<node> command_graph<>::get_root_nodes() const {
  std::vector<node> all = get_nodes();
  std::erase_if(all, [](const node& each) { return !each.get_predecessors().empty(); });
  return all;
}

void command_graph<>::print_graph(const std::string& path, bool verbose) const {
  if (!path.ends_with(".dot"))
    sycl::detail::fail(errc::invalid, "a graph is printed only to a .dot file");
  std::ofstream file(path);
  file << "digraph commands {\n";
  for (std::size_t i = 0, count = state_->size(); i < count; ++i) {
    const modifiable_graph::vertex each = state_->at(i);
    std::string label(each.type == node_type::subgraph ? "subgraph" : each.command->name);
    if (verbose) label += " at " + sycl::detail::describe(each.command->where);
    file << "  " << i << " [label=" << std::quoted(label) << "];\n";
    for (const std::size_t earlier : each.predecessors)
      file << "  " << earlier << " -> " << i << ";\n";
  }
  if (!(file << "}\n" << std::flush))
    sycl::detail::fail(errc::invalid, fmt::format("{} cannot be written", path).c_str());
}

} // namespace ext::oneapi::experimental

namespace experimental = ext::oneapi::experimental;

void handler::ext_oneapi_graph(
    const experimental::command_graph<experimental::graph_state::executable>& graph) {
  const auto& state = detail::internals::state(graph);
  if (state->owner != state_.queue.owner || state->target != state_.queue.target)
    state_.refuse(errc::invalid, "submits a graph of another device or context than its queue's");
  begin(kind::graph, "graph");
  state_.graph = state;
}

event queue::ext_oneapi_graph(
    const experimental::command_graph<experimental::graph_state::executable>& graph, events after,
    location where) {
  return one(after, where, [&](handler& h) { h.ext_oneapi_graph(graph); });
}

experimental::queue_state queue::ext_oneapi_get_state() const {
  return state_->recording ? experimental::queue_state::recording
                           : experimental::queue_state::executing;
}

experimental::command_graph<> queue::ext_oneapi_get_graph() const {
  auto graph = detail::modifiable_graph::recorded_by(*state_);
  if (!graph) detail::fail(errc::invalid, "the queue is not recording");
  return detail::internals::make<experimental::command_graph<>>(std::move(graph));
}

} // namespace sycl

namespace sycl::detail {

std::optional<event> try_to_record(command_group& group) {
  return modifiable_graph::try_to_record(group);
}

quiesce::event submit_graph(const command_group& group,
                            const std::shared_ptr<command_record>& record) {
  return group.graph->submit(group, record);
}

} // namespace sycl::detail
