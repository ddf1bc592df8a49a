#include "engine/cluster/inbound.hpp"

#include "engine/cluster/traced_transport.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/graph.hpp"
#include "engine/submit/local_runtime.hpp"

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

std::size_t bytes_in(const shape& extent) noexcept {
  return extent.rows * extent.columns * extent.element_size;
}

std::span<std::byte> storage_of(datum& copy) {
  return {static_cast<std::byte*>(host_buffer(copy).data), copy.bytes()};
}

const node* user_of(const receiving_task& each) noexcept {
  return each.user ? each.user.get() : each.task.get();
}

/// A task that runs even on poisoned data is sent what the owner has. If that could not be sent, it
/// has nothing to run on and is cancelled. The task cannot become ready during this call.
void cancel_if_always(node* task, failure& cause) noexcept {
  if (!task || !task->always) return;
  const std::lock_guard lock(task->lock);
  if (!task->cause && !task->ended()) task->cause = handle<failure>::share(&cause);
}

bool is_finished(const receiving_task& each) noexcept {
  return each.unresolved == 0 && user_of(each)->ended();
}

} // namespace

inbound::~inbound() {
  while (!admitted_.empty()) retire(admitted_.begin());
  for (const auto& [transfer, copy] : incoming_) cache_.unref(*copy);
}

void inbound::expect(std::list<receiving_task>& one) {
  queued_.splice(queued_.end(), one);
  receiving_task& task = queued_.back();
  task.unresolved = task.inputs.size();
  for (remote_input& input : task.inputs) {
    input.task = &task;
    if (const std::size_t bytes = bytes_in(input.extent); input.what) {
      input.slot = &cache_.reference({input.tag.peer, *input.what}, bytes > eager_limit ? bytes : 0,
                                     !input.single_use);
    }
  }
  for (remote_input& input : task.inputs) {
    const key transfer{input.tag.peer, input.tag.number};
    if (comm_.abort_cause) {
      fail(input, comm_.abort_cause);
      continue;
    }
    if ((transfer.second + 1) % (credit_window / 2) == 0) {
      comm_.outbox.post(transfer.first, control::credit{transfer.second + 1});
    }
    if (const auto early = unexpected_.extract(transfer)) {
      match(input, early.mapped().header, early.mapped().body);
    } else {
      expected_.emplace(transfer, &input);
    }
  }
  admit();
}

void inbound::match(remote_input& input, const control::ready_to_send& offer,
                    std::span<const std::byte> body) {
  if (offer.digest != input.tag.digest) return on_divergence_(input.tag.peer);
  if (node& task = *input.task->task; task.traced) trace_match(comm_.network, task, input.tag);
  if (offer.how == control::delivery::failed) return fail(input, comm_.decode(body));
  if (offer.how == control::delivery::failed_before) {
    const handle<failure> cause = comm_.decode(body);
    cause->caught_everywhere = true;
    if (cause->remote) cause->delivered = true;
    return fail(input, cause);
  }
  if (!input.what) return resolve(input, {});
  input.extent.rows = offer.rows;
  if (offer.how == control::delivery::rendezvous) {
    input.offer = offer;
    if (input.epoch) return add_share(input);
    if (input.task->admitted) fetch(input);
    return;
  }
  const handle<datum> contents =
      make_received(comm_.owner, input.extent, input.task->task->where());
  std::ranges::copy(body.first(std::min(body.size(), contents->bytes())),
                    storage_of(*contents).begin());
  resolve(input, contents);
}

bool inbound::is_oldest(const receiving_task& task) const noexcept {
  return admitted_.empty() || user_of(admitted_.front()) == user_of(task);
}

void inbound::admit() {
  while (!queued_.empty()) {
    receiving_task& task = queued_.front();
    std::size_t cost = 0;
    for (const remote_input& input : task.inputs)
      cost += input.slot ? copy_cache::cost_of(*input.slot) : 0;
    if (!is_oldest(task) && !cache_.has_room(cost)) return;
    admitted_.splice(admitted_.end(), queued_, queued_.begin());
    task.admitted = true;
    for (const remote_input& input : task.inputs) {
      if (input.slot) cache_.admit(*input.slot);
    }
    for (remote_input& input : task.inputs) {
      if (input.offer && !input.resolved) input.epoch ? fetch_share(input.epoch) : fetch(input);
    }
  }
  if (short_of_room_.empty()) cache_.budget_factor = 1;
}

/// For an admitted input whose `ready_to_send` has come without the data.
void inbound::fetch(remote_input& input) {
  const key transfer{input.tag.peer, input.tag.number};
  received_copy* copy = cache_.find(input.slot->name, input.offer->version);
  if (copy) {
    comm_.outbox.post(transfer.first, control::release{transfer.second});
  } else if (!is_oldest(*input.task) && !cache_.can_replace(*input.slot, bytes_in(input.extent))) {
    return short_of_room_.push_back(&input);
  } else {
    try {
      copy = &cache_.replace(*input.slot, input.offer->version, input.extent,
                             input.task->task->where());
    } catch (const std::exception&) {
      comm_.outbox.post(transfer.first, control::release{transfer.second});
      return fail(input,
                  make_failure(std::current_exception(), describe(*input.task->receive_node)));
    }
    ++copy->holders;
    copy->memory_node = input.memory_node;
    copy->needed_at = input.task->task->sequence;
    incoming_.emplace(transfer, copy);
    uncleared_.emplace(copy->needed_at, transfer);
    post_clear_to_send();
  }
  ++copy->holders;
  input.copy = copy;
  copy->complete ? resolve(input, copy->contents) : copy->inputs.push_back(&input);
}

void inbound::add_share(remote_input& share) {
  remote_input* const other = std::exchange(shares_[share.epoch].unpaired, &share);
  if (other) {
    shares_[share.epoch].unpaired = nullptr;
    // The older one stays, since it gets its room first.
    const bool is_older = share.task->task->sequence < other->task->task->sequence;
    const auto [into, from] = is_older ? std::pair(&share, other) : std::pair(other, &share);
    combining_[{into->tag.peer, into->tag.number}] = {into, from};
    comm_.outbox.post(into->tag.peer,
                      control::combine{into->tag.number, from->tag.peer, from->tag.number});
  }
  fetch_share(share.epoch);
}

/// Starts on the reduction's unpaired share, if that has room and no other is on its way.
void inbound::fetch_share(const datum* epoch) {
  const auto entry = shares_.find(epoch);
  if (entry == shares_.end()) return;
  auto& [fetched, unpaired] = entry->second;
  if (fetched && !fetched->resolved) return;
  fetched = unpaired && unpaired->task->admitted ? std::exchange(unpaired, nullptr) : nullptr;
  if (fetched) return fetch(*fetched);
  if (!unpaired) shares_.erase(entry);
}

void inbound::on_combined(const control_message& message) {
  const auto answer = message.as<control::combined>();
  const auto [into, from] = combining_.extract({message.from, answer.number}).mapped();
  if (answer.outcome == control::combination::no_room) {
    for (remote_input* const each : {into, from}) {
      each->epoch = nullptr;
      if (each->task->admitted) fetch(*each);
    }
    return;
  }
  resolve(*from,
          make_received(comm_.owner, from->extent.with_size(0, 0), from->task->task->where()));
  answer.outcome == control::combination::done ? add_share(*into)
                                               : fail(*into, comm_.decode(message.body));
}

/// Limits the payloads in flight: if all moved at once, the first would arrive as late as the last.
void inbound::post_clear_to_send() {
  constexpr std::size_t bytes_at_once = std::size_t{16} << 20;
  while (!uncleared_.empty()) {
    const key transfer = uncleared_.begin()->second;
    received_copy& copy = *incoming_.at(transfer);
    const std::size_t in_flight = incoming_.size() - uncleared_.size();
    if (in_flight >= 4 && in_flight * copy.contents->bytes() >= bytes_at_once) return;
    uncleared_.erase(uncleared_.begin());
    copy.cleared = true;
    copy.memory_node == host_memory_node
        ? comm_.outbox.post(transfer.first, control::clear_to_send{transfer.second})
        : clear_on_device(transfer, copy);
  }
}

/// If the device has no room, the host takes it.
void inbound::clear_on_device(const key& transfer, received_copy& copy) {
  const auto clear = [this, transfer, &copy](const std::optional<network_pin>& pin) {
    copy.pin = pin;
    if (!pin) copy.memory_node = host_memory_node;
    if (comm_.abort_cause) unpin(copy);
    comm_.outbox.post(transfer.first, control::clear_to_send{transfer.second});
  };
  comm_.run_unlocked([this, clear, contents = copy.contents, memory_node = copy.memory_node,
                      needed_at = copy.needed_at](const resumption& resume) {
    const auto then = [resume, clear](std::optional<network_pin> pin) {
      resume(std::bind_front(clear, std::move(pin)));
    };
    runtime_of(comm_.owner).devices->pin_to_receive(memory_node, {contents, needed_at, then});
  });
}

void inbound::unpin(received_copy& copy) {
  if (copy.pin) comm_.deferred.unpins.push_back(*std::exchange(copy.pin, {}));
}

void inbound::unpin_all() {
  for (const auto& [transfer, copy] : incoming_) unpin(*copy);
}

void inbound::read(const control_message& message) {
  if (message.kind == control_kind::payload)
    return receive(message.from, message.as<control::payload>());
  if (message.kind == control_kind::forward)
    return forward(message.from, message.as<control::forward>());
  if (message.kind == control_kind::send_failed) {
    return complete(
        *incoming_.extract({message.from, message.as<control::send_failed>().number}).mapped(),
        comm_.decode(message.body));
  }
  if (comm_.abort_cause) return;
  if (message.kind == control_kind::combined) return on_combined(message);
  const auto offer = message.as<control::ready_to_send>();
  if (const auto input = expected_.extract({message.from, offer.number})) {
    match(*input.mapped(), offer, message.body);
  } else {
    unexpected_.emplace(key{message.from, offer.number},
                        unexpected_message{offer, {message.body.begin(), message.body.end()}});
  }
}

void inbound::receive(int from, const control::payload& header) {
  const key transfer{static_cast<int>(header.owner), header.number};
  const received_copy& copy = *incoming_.at(transfer);
  comm_.receive_payload(from, copy.pin ? copy.pin->bytes : storage_of(*copy.contents),
                        [this, transfer, from] {
                          if (from != transfer.first)
                            comm_.outbox.post(transfer.first, control::release{transfer.second});
                          complete(*incoming_.extract(transfer).mapped(), comm_.abort_cause);
                        });
}

/// Also drops the transfer's reference to the copy.
void inbound::complete(received_copy& copy, const handle<failure>& cause) {
  copy.complete = true;
  unpin(copy);
  if (cause) {
    retain(cause.get());
    comm_.deferred.failures.push_back(
        handle<failure>::adopt(copy.contents->poison.exchange(cause.get())));
  }
  for (remote_input* const input : std::exchange(copy.inputs, {})) {
    if (!input->resolved) resolve(*input, copy.contents);
  }
  for (const auto& [owner, request] : std::exchange(copy.forwards, {})) forward(owner, request);
  cache_.unref(copy);
  post_clear_to_send();
}

void inbound::forward(int owner, const control::forward& request) {
  received_copy* const copy = cache_.find({owner, request.what}, request.version);
  if (!copy || !copy->cleared)
    return comm_.outbox.post(owner, control::forward_failed{request.to, request.number});
  if (!copy->complete) {
    copy->forwards.emplace_back(owner, request);
    return;
  }
  ++copy->holders;
  if (copy->memory_node == host_memory_node) return send_on(owner, request, *copy, {});
  comm_.run_unlocked([=, this, contents = copy->contents](const resumption& resume) {
    std::optional pin = runtime_of(comm_.owner).devices->pin_to_send(*contents, comm_.device_kinds);
    if (pin) pin->kept = contents;
    resume([=, this] { send_on(owner, request, *copy, pin); });
  });
}

/// Also drops a reference to the copy. One that has left its device is not forwarded.
void inbound::send_on(int owner, const control::forward& request, received_copy& copy,
                      const std::optional<network_pin>& pin) {
  const auto done = [this, &copy, pin] {
    if (pin) comm_.deferred.unpins.push_back(*pin);
    cache_.unref(copy);
  };
  if (copy.memory_node != host_memory_node && (!pin || comm_.abort_cause)) {
    comm_.outbox.post(owner, control::forward_failed{request.to, request.number});
    return done();
  }
  comm_.usage.bytes_forwarded += copy.contents->bytes();
  comm_.send_payload(static_cast<int>(request.to), control::payload{owner, request.number},
                     pin ? pin->bytes : storage_of(*copy.contents), done);
}

void inbound::resolve(remote_input& input, const handle<datum>& contents) {
  receiving_task& waiting = *input.task;
  input.resolved = true;
  if (failure* const cause = contents ? contents->poison.load() : nullptr) {
    cancel_if_always(waiting.task.get(), *cause);
    cancel_if_always(waiting.user.get(), *cause);
  }
  if (contents) {
    node& task = *waiting.task;
    const std::lock_guard lock(task.lock);
    for (const std::uint32_t index : input.uses) {
      redirect(task.edges()[index], *contents, index == input.uses.front(),
               comm_.owner.has_devices());
    }
    comm_.deferred.data.push_back(contents);
  }
  if (--waiting.unresolved == 0) comm_.finish(*waiting.receive_node, waiting.cause);
  if (input.epoch) fetch_share(input.epoch);
}

void inbound::fail(remote_input& input, const handle<failure>& cause) {
  handle<datum> contents;
  if (input.what) {
    contents = make_received(comm_.owner, input.extent, input.task->task->where());
    retain(cause.get());
    contents->poison = cause.get();
  } else if (!input.task->cause) {
    input.task->cause = cause;
  }
  resolve(input, contents);
}

void inbound::retire(std::list<receiving_task>::iterator task) {
  for (const remote_input& input : task->inputs) {
    if (input.copy) {
      std::erase(input.copy->inputs, &input);
      cache_.unref(*input.copy);
    }
    if (input.slot) cache_.done(*input.slot);
  }
  comm_.deferred.nodes.push_back(std::move(task->task));
  comm_.deferred.nodes.push_back(std::move(task->receive_node));
  if (task->user) comm_.deferred.nodes.push_back(std::move(task->user));
  comm_.deferred.failures.push_back(std::move(task->cause));
  admitted_.erase(task);
}

bool inbound::make_room() {
  const std::size_t before = admitted_.size();
  while (!admitted_.empty() && is_finished(admitted_.front())) retire(admitted_.begin());
  // Tasks end out of order too, but looking at all of them is worth it only now and then.
  if (const auto now = waits_for_room() ? std::chrono::steady_clock::now() : swept_;
      admitted_.size() >= sweep_at_ || now - swept_ > 100us + (admitted_.size() * 200ns)) {
    for (auto each = admitted_.begin(); each != admitted_.end();) {
      if (const auto current = each++; is_finished(*current)) retire(current);
    }
    sweep_at_ = (2 * admitted_.size()) + 64;
    swept_ = now;
  }
  const bool retired = admitted_.size() < before;
  if (!waits_for_room()) return retired;
  for (remote_input* const input : std::exchange(short_of_room_, {})) fetch(*input);
  admit();
  return retired;
}

void inbound::grow_budget() noexcept {
  if (waits_for_room() && cache_.budget_factor < (std::size_t{1} << 40)) cache_.budget_factor *= 2;
}

void inbound::cancel_all() {
  expected_.clear();
  unexpected_.clear();
  short_of_room_.clear();
  shares_.clear();
  combining_.clear();
  for (auto* const tasks : {&admitted_, &queued_}) {
    for (receiving_task& task : *tasks) {
      for (remote_input& input : task.inputs) {
        if (!input.resolved) fail(input, comm_.abort_cause);
      }
    }
  }
}

void inbound::list(std::vector<activity>& waits) const {
  for (const auto* const tasks : {&admitted_, &queued_}) {
    for (const receiving_task& task : *tasks) {
      const auto input = std::ranges::find(task.inputs, false, &remote_input::resolved);
      if (input == task.inputs.end()) continue;
      waits.push_back(
          {task.receive_node, comm_.silent_since(input->tag.peer, task.since),
           input->offer && !input->copy && !(input->epoch && task.admitted)
               ? std::string("room within QUIESCE_RECEIVE_MEMORY")
               : fmt::format(input->offer ? fmt::runtime("its data to arrive from rank {}")
                                          : fmt::runtime("rank {} to have it ready"),
                             input->tag.peer)});
    }
  }
}

void inbound::list_peers(std::set<int>& peers) const {
  for (auto entry = expected_.begin(); entry != expected_.end();
       entry = expected_.lower_bound({entry->first.first + 1, 0})) {
    peers.insert(entry->first.first);
  }
}

} // namespace quiesce::detail
