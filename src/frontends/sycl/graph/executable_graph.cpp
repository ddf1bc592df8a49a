#include "frontends/sycl/graph/executable_graph.hpp"

namespace sycl::detail {

executable_graph::executable_graph(const queue_state& like, bool may_be_updated, location where)
    : owner(like.owner), target(like.target), is_updatable(may_be_updated), made_at_(where),
      order_(make_empty_datum(like.runtime, where)) {
  order_.name("the order of a graph's submissions");
}

void executable_graph::assign(std::vector<ordered_command> commands) {
  const auto submit_all = [&] {
    std::vector<quiesce::event> events;
    events.reserve(commands.size());
    for (const ordered_command& each : commands) {
      std::vector<quiesce::event> after(each.after.size());
      std::ranges::transform(each.after, after.begin(), [&](std::size_t i) { return events[i]; });
      events.push_back(each.command->submit(order_, after, errors_));
    }
  };
  quiesce::graph tasks = quiesce::default_runtime().record(submit_all, made_at_);
  const std::lock_guard lock(mutex_);
  has_buffers_ =
      std::ranges::any_of(commands, &graph_command::has_buffers, &ordered_command::command);
  commands_.swap(commands);
  std::swap(tasks_, tasks);
}

std::vector<ordered_command> executable_graph::commands() const {
  const std::lock_guard lock(mutex_);
  return commands_;
}

std::string executable_graph::report() const {
  const std::lock_guard lock(mutex_);
  return tasks_.report();
}

quiesce::event executable_graph::submit(const command_group& group,
                                        const std::shared_ptr<command_record>& record) {
  queue_state& queue = group.queue;
  // On a GPU these two enqueue nothing, and keep the host out of a chain of submissions.
  const bool is_timed = record && record->timed;
  const auto submit_marker = [&](const char* name, bool starts, const auto& after,
                                 const auto& body) {
    quiesce::access_list order;
    queue.properties.has(property_kind::in_order) ? order.push_back(quiesce::write(queue.order))
                                                  : order.push_back(quiesce::read(queue.order));
    if (starts) order.push_back(quiesce::write(order_));
    auto task = queue.runtime.task(std::move(order));
    task.name(name).in(queue.commands).always().unnested().after(after);
    if (!is_timed) task.brief();
    if (!queue.gpu || !queue.gpu->is_cuda() || is_timed) return task.run(body, group.where);
    return task.on(queue.gpu->place()).cuda(body).submit(group.where);
  };
  std::vector<quiesce::event> earlier;
  earlier.reserve(group.after.size());
  for (const event& each : group.after) earlier.push_back(internals::state(each).task);
  const auto times = is_timed ? record : nullptr;

  const auto turn = queue.take_turn();
  const std::lock_guard lock(mutex_);
  const quiesce::event start =
      submit_marker("start of a graph", true, earlier,
                    [route = errors_, errors = queue.errors.get(), times](auto&&... /*none*/) {
                      *route = errors;
                      if (times) times->started = nanoseconds_now();
                    });
  const quiesce::event all = tasks_.submit(group.where);
  if (queue.gpu && has_buffers_) queue.errors->watch(all, group.where);
  return submit_marker("end of a graph", false, std::array{start, all},
                       [times](auto&&... /*none*/) {
                         if (times) times->ended = nanoseconds_now();
                       });
}

} // namespace sycl::detail
