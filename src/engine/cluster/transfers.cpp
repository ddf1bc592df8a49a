#include "engine/cluster/transfers.hpp"

#include "engine/cluster/message_node.hpp"
#include "engine/interfaces/element_type.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/submit.hpp"
#include "engine/submit/sync_node.hpp"
#include "engine/submit/uses.hpp"
#include "engine/submit/view.hpp"
#include "engine/trace/tracer.hpp"

#include <quiesce/error.hpp>
#include <quiesce/reduce.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// Gives a body the buffer as it is.
struct raw_access {
  static const buffer& view(cpu_context*, std::span<const buffer> buffers,
                            std::size_t index) noexcept {
    return buffers[index];
  }
};

void check_size(const buffer& to, const buffer& from) {
  if (to.rows == from.rows) return;
  throw usage_error(
      fmt::format("a task on another rank wrote {} elements of data that has been resized to {}; "
                  "declare it as update or resize",
                  from.rows, to.rows));
}

void copy_in(buffer to, const buffer& from, const object_type* type) {
  if (type) {
    unpacker in({static_cast<const std::byte*>(from.data), from.rows});
    type->unpack(in, to.data);
    if (in.remaining() == 0) return;
    throw usage_error(
        fmt::format("unpack left {} of the {} bytes that pack wrote", in.remaining(), from.rows));
  }
  if (to.how == mode::resize) to = resize_storage(static_cast<datum*>(to.data), from.rows);
  check_size(to, from);
  for (std::size_t column = 0; column < to.columns && to.rows > 0; ++column) {
    std::memcpy(column_of(to, column).data(), column_of(from, column).data(),
                to.rows * to.element_size);
  }
}

handle<datum> make_like(const datum& model, location where) {
  const global_region area = global_region_of(model);
  auto copy = handle<datum>::adopt(
      new datum(model.owner, model.shape.with_size(area.rows, area.columns), where));
  copy->source = datum_source::remote_write;
  if (model.type) {
    copy->type = model.type;
    model.type->construct(host_buffer(*copy).data);
    copy->constructed = true;
    copy->written = true;
  }
  return copy;
}

} // namespace

global_region global_region_of(const datum& subject) noexcept {
  // The owner's size may have changed since, unknown to the others.
  const std::size_t rows = subject.whole == &subject ? subject.declared_rows : subject.shape.rows;
  return {subject.whole->id, subject.row, subject.column, rows, subject.shape.columns};
}

std::uint64_t hash_of(const use& access, std::uint64_t hash) noexcept {
  const global_region area = global_region_of(*access.target);
  for (const std::uint64_t value :
       {area.id, area.row, area.column, area.rows, area.columns,
        std::uint64_t{access.target->shape.element_size},
        hash_of_type(access.target->shape.element), std::uint64_t{access.target->type != nullptr},
        static_cast<std::uint64_t>(access.how),
        static_cast<std::uint64_t>(access.target->whole->rank)}) {
    hash = mix_hash(hash, value);
  }
  return hash;
}

transfers::~transfers() {
  ready_list ready;
  for (consumer& each : consumers_) {
    node& receive_node = *each.awaited.front().receive_node;
    receive_node.cause =
        make_failure(std::make_exception_ptr(cancelled_error("its task was refused")), {});
    receive_node.cause->seen = true;
    end_message_node(receive_node, ready);
  }
  dispatch(ready);
}

void transfers::record_task(int peer, std::uint64_t hash) {
  cluster_.progress.history().add(peer, hash, name_, where_);
}

template <class Body>
handle<node> transfers::submit_step(const char* name, const std::array<use, 2>& accesses,
                                    const event& after, Body body, bool despite_poison) {
  using closure = bodies<cpu_context, Body, no_bodies>;
  closure erased{{}, std::move(body)};
  task_settings settings;
  settings.owner = &cluster_.owner;
  settings.name = name;
  settings.group = group;
  settings.priority = priority;
  settings.first_after = after;
  settings.always = despite_poison;
  return submit_here(settings, accesses, body_table_of<closure, raw_access, raw_access>, &erased,
                     where_);
}

/// The object's bytes as of now. They are kept until it changes, so that a version is packed once.
handle<datum> transfers::packed(datum& object, bool despite_poison) {
  // A group may cancel the task that packs, so bytes packed in a group are reused only in that
  // group.
  if (!despite_poison && (object.packed_in == 0 || (group && object.packed_in == group->id &&
                                                    group->cancelled_through == 0))) {
    const std::lock_guard lock(cluster_.owner.submission);
    if (object.packed && !object.open_epoch && object.version < object.packed->version)
      return object.packed;
  }
  auto bytes = handle<datum>::adopt(new datum(object.owner, {0, 1, 1, 1}, where_));
  submit_step(
      "pack", {{{bytes.get(), mode::resize}, {&object, mode::read}}}, {},
      [type = object.type](const buffer& to, const buffer& from) {
        packer out;
        type->pack(out, from.data);
        const std::vector<std::byte> all = out.take();
        std::ranges::copy(all, static_cast<std::byte*>(
                                   resize_storage(static_cast<datum*>(to.data), all.size()).data));
      },
      despite_poison);
  if (despite_poison) return bytes; // They would hide the poison from other readers.
  object.packed = std::move(bytes);
  object.packed_in = group ? group->id : 0;
  return object.packed;
}

handle<node> transfers::add_send(datum* source, node* after, const send_request& request,
                                 handle<failure> cause, bool despite_poison,
                                 std::span<const std::byte> op) {
  local_runtime& owner = cluster_.owner;
  handle<node> send;
  std::uint64_t number = 0;
  {
    graph_edit edit(owner);
    send = make_message_node(owner, fmt::format("send to rank {}", request.tag.peer),
                             {.uses = source ? cells_of(edit, *source).size() : 0,
                              .afters = after ? 1U : 0U,
                              .payload_size = sizeof(send_request) + op.size(),
                              .payload_alignment = alignof(send_request),
                              .traced = owner.trace != nullptr},
                             where_);
    const use what{source, mode::read};
    if (source) bind_uses(edit, *send, {&what, 1});
    send_request& own = *::new (send->payload()) send_request(request);
    std::ranges::copy(op, reinterpret_cast<std::byte*>(&own + 1));
    for (const edge& each : send->uses()) own.version = std::max(own.version, each.target->version);
    edit.count(*send, group.get(), false);
    if (after) retain(send->afters().front().source = after);
    send->cause = std::move(cause);
    send->always = despite_poison;
    number = edit.link(*send);
  }
  owner.pressure.pace(owner, number);
  owner.returned.fetch_add(1, std::memory_order_release);
  parts_.push_back(internals::make<event>(send));
  return send;
}

/// A usage error that only the owner can see is sent to the other rank as the error of its task.
bool transfers::send_data(datum& source, const send_request& request, bool despite_poison,
                          std::span<const std::byte> op) {
  try {
    if (source.type) {
      add_send(packed(source, despite_poison).get(), nullptr, request, {});
    } else {
      add_send(&source, nullptr, request, {}, despite_poison, op);
    }
    return true;
  } catch (const usage_error&) {
    handle<failure> cause = make_failure(
        std::current_exception(), name_.empty() ? std::string() : fmt::format("for \"{}\"", name_));
    cause->seen = quiet;
    add_send(nullptr, nullptr, request, std::move(cause));
    return false;
  }
}

bool transfers::send(datum& source, int to) {
  return send_data(source, {cluster_.progress.history().next_sent(to), global_region_of(source)},
                   always);
}

handle<node> transfers::send_result(datum& copy, int to, const reducer* folding) {
  const send_request request{
      cluster_.progress.history().next_sent(to), {}, 0, true, folding ? folding->fold : nullptr};
  send_data(copy, request, false, folding ? folding->op : std::span<const std::byte>{});
  return internals::state(parts_.back());
}

void transfers::send_outcome(const event& earlier, int to) {
  add_send(nullptr, internals::state(earlier).get(),
           {cluster_.progress.history().next_sent(to), {}, 0, true}, {});
}

transfers::consumer& transfers::add_consumer(int from) {
  handle<node> receive_node =
      make_message_node(cluster_.owner, fmt::format("receive from rank {}", from), {}, where_);
  consumer& added = consumers_.emplace_back();
  retain(receive_node.get());
  added.awaited.emplace_back().receive_node = std::move(receive_node);
  added.awaited.front().since = coarse_now();
  return added;
}

transfers::consumer& transfers::main(int from) {
  if (!main_) main_ = &add_consumer(from);
  return *main_;
}

event transfers::inputs_arrived() const {
  return main_ ? internals::make<event>(main_->awaited.front().receive_node) : event{};
}

void transfers::add_input(consumer& to, int from, const datum* source, bool single_use) {
  std::vector<remote_input>& inputs = to.awaited.front().inputs;
  unnumbered_.emplace_back(&to, inputs.size());
  if (source) to.input_of_use.push_back(inputs.size());
  remote_input& input = inputs.emplace_back();
  input.tag.peer = from;
  input.single_use = single_use;
  if (!source) return;
  input.what = global_region_of(*source);
  input.extent = source->type ? shape{0, 1, 1, 1}
                              : source->shape.with_size(input.what->rows, input.what->columns);
  if (!single_use) source->whole->fetched = true;
}

datum& transfers::expect(const datum& source) {
  add_input(main(source.whole->rank), source.whole->rank, &source, false);
  return *cluster_.placeholder;
}

void transfers::expect_outcome(int from) { add_input(main(from), from, nullptr, true); }

/// Submits the task that writes, or folds, what `from` sends of `source`.
handle<node> transfers::receive_into(const use& access, int from, bool single_use,
                                     const datum& source, bool despite_poison) {
  consumer& step = add_consumer(from);
  add_input(step, from, &source, single_use);
  const auto receive_node = internals::make<event>(step.awaited.front().receive_node);
  const std::array<use, 2> accesses{access, {cluster_.placeholder.get(), mode::read}};
  if (access.how != mode::reduce) {
    return step.awaited.front().task = submit_step(
               "copy from another rank", accesses, receive_node,
               [type = source.type](const buffer& to, const buffer& bytes) {
                 copy_in(to, bytes, type);
               },
               despite_poison);
  }
  std::vector<std::byte> op(access.folding->op.begin(), access.folding->op.end());
  op.push_back({});
  // A share that another rank has taken into its own comes empty.
  const auto fold = [fold = access.folding->fold, op](const buffer& to, const buffer& part) {
    for (std::size_t column = 0; column < part.columns; ++column) {
      fold(op.data(), column_of(to, column).data(), column_of(part, column).data(), to.rows);
    }
  };
  const char* const name = "reduce from another rank";
  if (!source.type) {
    receiving_task& folding = step.awaited.front();
    folding.task = submit_step(name, accesses, receive_node, fold);
    if (!access.folding->in_order)
      folding.inputs.front().epoch =
          std::ranges::find(folding.task->uses(), mode::reduce, &edge::how)->target;
    return folding.task;
  }
  const handle<datum> object = make_like(source, where_);
  step.awaited.front().task = submit_step(
      "unpack", {{{object.get(), mode::write}, accesses[1]}}, receive_node,
      [type = source.type](const buffer& to, const buffer& bytes) { copy_in(to, bytes, type); });
  return submit_step(name, {{access, {object.get(), mode::update}}}, {}, fold);
}

void transfers::take_result(const use& access, int from, bool clears_poison) {
  const bool keeps_mode = access.how == mode::reduce || access.how == mode::resize;
  const mode how = keeps_mode ? access.how : clears_poison ? mode::write : mode::update;
  parts_.push_back(internals::make<event>(receive_into({access.target, how, access.folding}, from,
                                                       true, *access.target, !clears_poison)));
  post();
}

handle<datum> transfers::make_copy(const use& access) {
  const datum& source = *access.target;
  handle<datum> copy = make_like(source, where_);
  if (reads(access.how) && access.how != mode::reduce) {
    const bool may_be_resized =
        !source.type && source.whole == &source && source.shape.columns == 1;
    receive_into({copy.get(), may_be_resized ? mode::resize : mode::write}, source.whole->rank,
                 false, source);
  }
  return copy;
}

void transfers::post(const handle<node>& task) {
  if (main_) std::exchange(main_, nullptr)->awaited.front().task = task;
  for (const auto& [to, index] : std::exchange(unnumbered_, {})) {
    remote_input& input = to->awaited.front().inputs[index];
    input.tag = cluster_.progress.history().next_expected(input.tag.peer);
    if (input.single_use && input.what) input.what->id = ~input.tag.number;
  }
  for (; !consumers_.empty(); consumers_.pop_front()) {
    consumer& each = consumers_.front();
    receiving_task& waiting = each.awaited.front();
    if (waiting.task.get() != task.get()) waiting.user = task;
    auto next_input = each.input_of_use.begin();
    for (const edge& use : waiting.task->uses()) {
      if (use.target == cluster_.placeholder.get())
        waiting.inputs[*next_input++].uses.push_back(use.index);
    }
    if (const std::uint8_t kinds = cluster_.progress.device_kinds();
        kinds != 0 && cluster_.owner.has_devices()) {
      for (remote_input& input : waiting.inputs) {
        const std::size_t bytes =
            input.extent.rows * input.extent.columns * input.extent.element_size;
        input.memory_node = cluster_.owner.devices->place_for_input(*waiting.task, bytes, kinds);
      }
    }
    cluster_.progress.expect(std::move(each.awaited));
  }
}

handle<node> transfers::completion() {
  if (parts_.size() <= 1) return parts_.empty() ? handle<node>{} : internals::state(parts_.front());
  graph_edit edit(cluster_.owner);
  handle<node> all =
      make_sync_node(cluster_.owner, "share of a task on another rank", 0, where_, parts_.size());
  for (edge& after : all->afters())
    retain(after.source = internals::state(parts_[after.index]).get());
  edit.link(*all);
  return all;
}

} // namespace quiesce::detail
