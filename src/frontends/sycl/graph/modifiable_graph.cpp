#include "frontends/sycl/graph/modifiable_graph.hpp"

#include "frontends/sycl/buffer.hpp"
#include "frontends/sycl/process_wide.hpp"

#include <fmt/format.h>

#include <queue>
#include <unordered_set>

namespace sycl::detail {
namespace {

struct all_graphs {
  void after_fork() {}
};
using graphs_lock = process_wide<all_graphs>;

modifiable_graph::node_type type_of(const command_group& group) noexcept {
  using type = modifiable_graph::node_type;
  switch (group.kind) {
  case command_kind::none: return type::empty;
  case command_kind::basic_kernel:
  case command_kind::group_kernel: return type::kernel;
  case command_kind::host_task: return type::host_task;
  case command_kind::native: return type::native_command;
  case command_kind::prefetch: return type::prefetch;
  case command_kind::barrier: return type::ext_oneapi_barrier;
  case command_kind::graph: return type::subgraph;
  case command_kind::memory: break;
  }
  return group.name == "memset"       ? type::memset
         : group.name == "fill"       ? type::memfill
         : group.name == "mem_advise" ? type::memadvise
                                      : type::memcpy;
}

const command_record* recorded(const event& subject) noexcept {
  const command_record* const record = internals::state(subject).record.get();
  return record && record->recorded_as ? record : nullptr;
}

} // namespace

modifiable_graph::modifiable_graph(const context& in, const device& on, const property_list& given,
                                   location where)
    : own_queue(internals::state(static_cast<const queue&>(queue(in, on, {}, where)))),
      properties_(internals::state(given)) {}

modifiable_graph::~modifiable_graph() { end_recording(); }

void modifiable_graph::history::add(std::size_t index, bool is_exclusive,
                                    std::vector<std::size_t>& earlier) {
  if (is_exclusive && !since.empty()) {
    earlier.insert(earlier.end(), since.begin(), since.end());
  } else if (exclusive) {
    earlier.push_back(*exclusive);
  }
  is_exclusive ? void(*this = {index, {}}) : since.push_back(index);
}

modifiable_graph::vertex modifiable_graph::make_vertex(command_group& group) const {
  if (group.queue.owner != own_queue->owner || group.queue.target != own_queue->target)
    group.refuse(errc::invalid, "depends on a graph of another device or context than its queue's");
  if (!group.requirements.empty() &&
      !properties_.has(property_kind::assume_buffer_outlives_graph)) {
    group.refuse(errc::invalid, "uses a buffer in a graph that was made without "
                                "property::graph::assume_buffer_outlives_graph");
  }
  for (const event& each : group.after) {
    const command_record* const record = recorded(each);
    // A default-constructed event is complete, and belongs to no queue.
    if (record ? record->recorded_as->first.lock().get() != this
               : internals::state(each).errors != nullptr)
      group.refuse(errc::invalid,
                   "is for a graph, and depends on an event that is not of that graph");
  }
  if (!group.graph) return {type_of(group), std::make_shared<graph_command>(group), {}, {}, {}};
  return {node_type::subgraph,
          std::make_shared<graph_command>(own_queue->gpu, group.where),
          group.graph->commands(),
          {},
          {}};
}

std::size_t modifiable_graph::insert(vertex made, const command_group& group,
                                     std::vector<std::size_t> earlier) {
  const std::size_t index = vertices_.size();
  for (const event& each : group.after) {
    if (const command_record* const record = recorded(each))
      earlier.push_back(record->recorded_as->second);
  }
  for (const auto& [target, how] : group.requirements)
    buffers_[(target->parent ? target->parent : target).get()].add(index, how != use_kind::read,
                                                                   earlier);
  std::erase(earlier, index);
  std::ranges::sort(earlier);
  std::ranges::unique_copy(earlier, std::back_inserter(made.predecessors));
  for (const std::size_t each : made.predecessors) vertices_[each].successors.push_back(index);
  vertices_.push_back(std::move(made));
  return index;
}

std::shared_ptr<modifiable_graph> modifiable_graph::recorded_by(const queue_state& source) {
  const graphs_lock lock;
  modifiable_graph* const graph = source.recording;
  return graph ? graph->weak_from_this().lock() : nullptr;
}

std::optional<event> modifiable_graph::try_to_record(command_group& group) {
  queue_state& source = group.queue;
  const auto first = std::ranges::find_if(group.after, recorded);
  std::shared_ptr<modifiable_graph> graph = source.recording ? recorded_by(source) : nullptr;
  if (!graph && first == group.after.end()) return std::nullopt;
  if (!graph) graph = recorded(*first)->recorded_as->first.lock();
  if (const graphs_lock lock; !graph || !graph->is_recording())
    group.refuse(errc::invalid, "depends on a recorded command, whose graph is not recording");

  vertex made = graph->make_vertex(group);
  const auto record = std::make_shared<command_record>(std::vector<event>{}, *source.errors, false);
  const graphs_lock lock;
  if (source.recording != graph.get()) graph->attach(source);
  std::vector<std::size_t> earlier;
  graph->queues_[&source].order.add(graph->vertices_.size(),
                                    group.kind == command_kind::barrier ||
                                        source.properties.has(property_kind::in_order),
                                    earlier);
  record->recorded_as.emplace(graph, graph->insert(std::move(made), group, std::move(earlier)));
  return internals::make<event>(event_state{next_serial(), {}, source.errors, record});
}

void modifiable_graph::attach(queue_state& source) {
  if (source.recording) fail(errc::invalid, "the queue is recording into a graph already");
  source_queue& entry = queues_[&source];
  if (entry.state.expired()) entry = {source.weak_from_this(), {}};
  entry.is_recording = true;
  source.recording = this;
}

void modifiable_graph::begin_recording(const std::vector<queue>& sources) {
  const graphs_lock lock;
  for (const queue& each : sources) {
    const queue_state& source = *internals::state(each);
    if (source.owner != own_queue->owner || source.target != own_queue->target)
      fail(errc::invalid, "a graph records only from queues of its own device and context");
    if (source.recording) fail(errc::invalid, "the queue is recording into a graph already");
  }
  for (const queue& each : sources) attach(*internals::state(each));
}

void modifiable_graph::end_recording(const std::vector<queue>& sources) {
  const graphs_lock lock;
  for (const queue& each : sources) {
    queue_state& source = *internals::state(each);
    if (!source.recording) continue;
    if (source.recording != this) fail(errc::invalid, "the queue is recording into another graph");
    source.recording = nullptr;
    queues_[&source].is_recording = false;
  }
}

void modifiable_graph::end_recording() {
  std::vector<std::shared_ptr<queue_state>> kept; // A queue's destructor calls its handler.
  const graphs_lock lock;
  for (auto& [key, each] : queues_) {
    if (std::exchange(each.is_recording, false) && kept.emplace_back(each.state.lock()))
      kept.back()->recording = nullptr;
  }
}

bool modifiable_graph::is_recording() const noexcept {
  return std::ranges::any_of(queues_, [](const auto& each) {
    return each.second.is_recording && !each.second.state.expired();
  });
}

void modifiable_graph::check_not_recording(const char* call) const {
  if (is_recording())
    fail(errc::invalid,
         fmt::format("{} cannot be called while a queue records into the graph", call).c_str());
}

std::size_t modifiable_graph::index_of(const node_state& subject) const {
  if (subject.graph.get() != this) fail(errc::invalid, "the node is of another graph");
  return subject.index;
}

std::size_t modifiable_graph::add(command_group& group, const property_values& given) {
  group.check_captures();
  vertex made = make_vertex(group);
  const graphs_lock lock;
  check_not_recording("add");
  std::vector<std::size_t> earlier;
  for (const node_state& each :
       given.depends_on ? std::span(given.depends_on->nodes) : std::span<const node_state>{})
    earlier.push_back(index_of(each));
  for (std::size_t i = 0; given.has(property_kind::depends_on_all_leaves) && i < vertices_.size();
       ++i) {
    if (vertices_[i].successors.empty()) earlier.push_back(i);
  }
  return insert(std::move(made), group, std::move(earlier));
}

bool modifiable_graph::reaches(std::size_t from, std::size_t to) const {
  std::unordered_set<std::size_t> seen{from};
  for (std::vector<std::size_t> open{from}; !open.empty() && !seen.contains(to);) {
    const std::size_t next = open.back();
    open.pop_back();
    std::ranges::copy_if(vertices_[next].successors, std::back_inserter(open),
                         [&seen](std::size_t each) { return seen.insert(each).second; });
  }
  return seen.contains(to);
}

void modifiable_graph::make_edge(const node_state& from, const node_state& to) {
  const graphs_lock lock;
  check_not_recording("make_edge");
  const std::size_t first = index_of(from);
  const std::size_t second = index_of(to);
  if (first == second ||
      (!properties_.has(property_kind::no_cycle_check) && reaches(second, first)))
    fail(errc::invalid, "the edge would close a cycle");
  if (std::ranges::count(vertices_[second].predecessors, first) > 0) return;
  vertices_[first].successors.push_back(second);
  vertices_[second].predecessors.push_back(first);
}

std::size_t modifiable_graph::size() const {
  const graphs_lock lock;
  return vertices_.size();
}

modifiable_graph::vertex modifiable_graph::at(std::size_t index) const {
  const graphs_lock lock;
  return vertices_[index];
}

std::vector<ordered_command> modifiable_graph::commands() const {
  std::vector<ordered_command> all;
  const graphs_lock lock;
  std::vector<std::size_t> position(vertices_.size());
  std::vector<std::size_t> waiting(vertices_.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t i = 0; i < vertices_.size(); ++i) {
    waiting[i] = vertices_[i].predecessors.size();
    if (waiting[i] == 0) ready.push(i);
  }
  for (std::size_t count = 0; count < vertices_.size(); ++count) {
    if (ready.empty()) fail(errc::invalid, "the graph's edges form a cycle");
    const std::size_t index = ready.top();
    ready.pop();
    const vertex& next = vertices_[index];
    std::vector<std::size_t> after(next.predecessors.size());
    std::ranges::transform(next.predecessors, after.begin(),
                           [&](std::size_t i) { return position[i]; });
    const std::size_t first = all.size();
    for (ordered_command each : next.nested) {
      for (std::size_t& earlier : each.after) earlier += first;
      if (each.after.empty()) each.after = after;
      all.push_back(std::move(each));
    }
    for (std::size_t i = first; i < all.size(); ++i) after.push_back(i);
    position[index] = all.size();
    all.push_back({next.command, std::move(after)});
    for (const std::size_t later : next.successors) {
      if (--waiting[later] == 0) ready.push(later);
    }
  }
  return all;
}

} // namespace sycl::detail
