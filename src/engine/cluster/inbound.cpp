#include "engine/cluster/inbound.hpp"

#include "engine/cluster/traced_transport.hpp"
#include "engine/graph/graph.hpp"
#include "engine/runtime/core.hpp"

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

std::size_t bytes_in(const shape& extent) noexcept {
  return extent.rows * extent.columns * extent.element_size;
}

std::span<std::byte> storage_of(datum& copy) {
  return {static_cast<std::byte*>(host_buffer(copy).data), copy.bytes()};
}

const node* user_of(const awaited_task& each) noexcept {
  return each.user ? each.user.get() : each.task.get();
}

/// A task that runs even on poisoned data is sent what its owner has. If that has not come there is
/// nothing to run on. The task cannot become ready meanwhile.
void cancel_if_always(node* task, failure& cause) noexcept {
  if (!task || !task->always) return;
  const std::lock_guard lock(task->lock);
  if (!task->cause && !task->ended()) task->cause = handle<failure>::share(&cause);
}

bool is_over(const awaited_task& each) noexcept {
  return each.unsettled == 0 && user_of(each)->ended();
}

} // namespace

inbound::~inbound() {
  while (!admitted_.empty()) retire(admitted_.begin());
  for (const auto& [transfer, copy] : pulled_) cache_.let_go(*copy);
}

void inbound::expect(std::list<awaited_task>& one) {
  queued_.splice(queued_.end(), one);
  awaited_task& task = queued_.back();
  task.unsettled = task.inputs.size();
  for (awaited_input& input : task.inputs) {
    input.task = &task;
    if (const std::size_t bytes = bytes_in(input.extent); input.what) {
      input.slot = &cache_.name({input.place.peer, *input.what}, bytes > most_inlined ? bytes : 0,
                                !input.single);
    }
  }
  for (awaited_input& input : task.inputs) {
    const key transfer{input.place.peer, input.place.number};
    if (office_.broken) {
      fail(input, office_.broken);
      continue;
    }
    if ((transfer.second + 1) % (notice_window / 2) == 0) {
      office_.mail.post(transfer.first, letter::credit{transfer.second + 1});
    }
    if (const auto early = early_.extract(transfer)) {
      match(input, early.mapped().head, early.mapped().tail);
    } else {
      expected_.emplace(transfer, &input);
    }
  }
  admit();
}

void inbound::match(awaited_input& input, const letter::notice& notice,
                    std::span<const std::byte> tail) {
  if (notice.history != input.place.history) return disagree_(input.place.peer);
  if (node& task = *input.task->task; task.traced) trace_match(office_.network, task, input.place);
  if (notice.contents == letter::form::failed) return fail(input, office_.decode(tail));
  if (notice.contents == letter::form::failed_before) {
    const handle<failure> cause = office_.decode(tail);
    cause->caught_everywhere = true;
    if (cause->remote) cause->delivered = true;
    return fail(input, cause);
  }
  if (!input.what) return settle(input, {});
  input.extent.rows = notice.rows;
  if (notice.contents == letter::form::held) {
    input.notice = notice;
    if (input.task->admitted) serve(input);
    return;
  }
  const handle<datum> contents =
      make_received(office_.owner, input.extent, input.task->task->where());
  std::ranges::copy(tail.first(std::min(tail.size(), contents->bytes())),
                    storage_of(*contents).begin());
  settle(input, contents);
}

bool inbound::is_oldest(const awaited_task& task) const noexcept {
  return admitted_.empty() || user_of(admitted_.front()) == user_of(task);
}

void inbound::admit() {
  while (!queued_.empty()) {
    awaited_task& task = queued_.front();
    std::size_t cost = 0;
    for (const awaited_input& input : task.inputs)
      cost += input.slot ? copy_cache::cost_of(*input.slot) : 0;
    if (!is_oldest(task) && !cache_.has_room(cost)) return;
    admitted_.splice(admitted_.end(), queued_, queued_.begin());
    task.admitted = true;
    for (const awaited_input& input : task.inputs) {
      if (input.slot) cache_.admit(*input.slot);
    }
    for (awaited_input& input : task.inputs) {
      if (input.notice && !input.settled) serve(input);
    }
  }
  if (cramped_.empty()) cache_.stretch = 1;
}

/// For an admitted input whose notice says that its owner holds it.
void inbound::serve(awaited_input& input) {
  const key transfer{input.place.peer, input.place.number};
  received_copy* copy = cache_.find(input.slot->name, input.notice->version);
  if (copy) {
    office_.mail.post(transfer.first, letter::release{transfer.second});
  } else if (!is_oldest(*input.task) && !cache_.can_replace(*input.slot, bytes_in(input.extent))) {
    return cramped_.push_back(&input);
  } else {
    try {
      copy = &cache_.replace(*input.slot, input.notice->version, input.extent,
                             input.task->task->where());
    } catch (const std::exception&) {
      office_.mail.post(transfer.first, letter::release{transfer.second});
      return fail(input, make_failure(std::current_exception(), describe(*input.task->gate)));
    }
    ++copy->holders;
    pulled_.emplace(transfer, copy);
    unasked_.push_back(transfer);
    ask();
  }
  ++copy->holders;
  input.copy = copy;
  copy->complete ? settle(input, copy->contents) : copy->inputs.push_back(&input);
}

/// Payloads that all move at once all arrive late, the first as well as the last.
void inbound::ask() {
  constexpr std::size_t bytes_at_once = std::size_t{16} << 20;
  while (!unasked_.empty()) {
    const key transfer = unasked_.front();
    received_copy& copy = *pulled_.at(transfer);
    const std::size_t moving = pulled_.size() - unasked_.size();
    if (moving >= 4 && moving * copy.contents->bytes() >= bytes_at_once) return;
    unasked_.pop_front();
    copy.asked = true;
    office_.mail.post(transfer.first, letter::pull{transfer.second});
  }
}

void inbound::read(const envelope& mail) {
  if (mail.kind == letter_kind::payload) return receive(mail.from, mail.as<letter::payload>());
  if (mail.kind == letter_kind::forward) return forward(mail.from, mail.as<letter::forward>());
  if (mail.kind == letter_kind::refusal) {
    return complete(*pulled_.extract({mail.from, mail.as<letter::refusal>().number}).mapped(),
                    office_.decode(mail.tail));
  }
  if (office_.broken) return;
  const auto notice = mail.as<letter::notice>();
  if (const auto input = expected_.extract({mail.from, notice.number})) {
    match(*input.mapped(), notice, mail.tail);
  } else {
    early_.emplace(key{mail.from, notice.number},
                   early_notice{notice, {mail.tail.begin(), mail.tail.end()}});
  }
}

void inbound::receive(int from, const letter::payload& head) {
  const key transfer{static_cast<int>(head.owner), head.number};
  office_.receive_payload(from, storage_of(*pulled_.at(transfer)->contents),
                          [this, transfer, from] {
                            if (from != transfer.first)
                              office_.mail.post(transfer.first, letter::release{transfer.second});
                            complete(*pulled_.extract(transfer).mapped(), office_.broken);
                          });
}

/// Ends the transfer's hold on the copy.
void inbound::complete(received_copy& copy, const handle<failure>& cause) {
  copy.complete = true;
  if (cause) {
    retain(cause.get());
    copy.contents->poison = cause.get();
  }
  for (awaited_input* const input : std::exchange(copy.inputs, {})) {
    if (!input->settled) settle(*input, copy.contents);
  }
  for (const auto& [owner, request] : std::exchange(copy.forwards, {})) forward(owner, request);
  cache_.let_go(copy);
  ask();
}

void inbound::forward(int owner, const letter::forward& request) {
  received_copy* const copy = cache_.find({owner, request.what}, request.version);
  if (!copy || !copy->asked)
    return office_.mail.post(owner, letter::decline{request.to, request.number});
  if (!copy->complete) {
    copy->forwards.emplace_back(owner, request);
    return;
  }
  ++copy->holders;
  office_.usage.bytes_forwarded += copy->contents->bytes();
  office_.send_payload(static_cast<int>(request.to), {owner, request.number},
                       storage_of(*copy->contents), [this, copy] { cache_.let_go(*copy); });
}

void inbound::settle(awaited_input& input, const handle<datum>& contents) {
  awaited_task& waiting = *input.task;
  input.settled = true;
  if (failure* const cause = contents ? contents->poison.load() : nullptr) {
    cancel_if_always(waiting.task.get(), *cause);
    cancel_if_always(waiting.user.get(), *cause);
  }
  if (contents) {
    node& task = *waiting.task;
    const std::lock_guard lock(task.lock);
    for (const std::uint32_t index : input.uses) {
      redirect(task.edges()[index], *contents, index == input.uses.front(),
               office_.owner.has_devices());
    }
    office_.later.data.push_back(contents);
  }
  if (--waiting.unsettled == 0) office_.finish(*waiting.gate, waiting.cause);
}

void inbound::fail(awaited_input& input, const handle<failure>& cause) {
  handle<datum> contents;
  if (input.what) {
    contents = make_received(office_.owner, input.extent, input.task->task->where());
    retain(cause.get());
    contents->poison = cause.get();
  } else if (!input.task->cause) {
    input.task->cause = cause;
  }
  settle(input, contents);
}

void inbound::retire(std::list<awaited_task>::iterator task) {
  for (const awaited_input& input : task->inputs) {
    if (input.copy) {
      std::erase(input.copy->inputs, &input);
      cache_.let_go(*input.copy);
    }
    if (input.slot) cache_.done(*input.slot);
  }
  office_.later.nodes.push_back(std::move(task->task));
  office_.later.nodes.push_back(std::move(task->gate));
  if (task->user) office_.later.nodes.push_back(std::move(task->user));
  office_.later.failures.push_back(std::move(task->cause));
  admitted_.erase(task);
}

bool inbound::make_room() {
  const std::size_t before = admitted_.size();
  while (!admitted_.empty() && is_over(admitted_.front())) retire(admitted_.begin());
  // Tasks end out of order too, but looking at all of them is worth it only now and then.
  if (const auto now = starved() ? std::chrono::steady_clock::now() : swept_;
      admitted_.size() >= sweep_at_ || now - swept_ > 100us + (admitted_.size() * 200ns)) {
    for (auto each = admitted_.begin(); each != admitted_.end();) {
      if (const auto current = each++; is_over(*current)) retire(current);
    }
    sweep_at_ = (2 * admitted_.size()) + 64;
    swept_ = now;
  }
  const bool retired = admitted_.size() < before;
  if (!starved() || (!retired && cache_.stretch == 1 && cramped_.empty())) return retired;
  for (awaited_input* const input : std::exchange(cramped_, {})) serve(*input);
  admit();
  return retired;
}

void inbound::give_way() noexcept {
  if (starved() && cache_.stretch < (std::size_t{1} << 40)) cache_.stretch *= 2;
}

void inbound::cancel_all() {
  expected_.clear();
  early_.clear();
  cramped_.clear();
  for (auto* const tasks : {&admitted_, &queued_}) {
    for (awaited_task& task : *tasks) {
      for (awaited_input& input : task.inputs) {
        if (!input.settled) fail(input, office_.broken);
      }
    }
  }
}

void inbound::list(std::vector<activity>& waits) const {
  for (const auto* const tasks : {&admitted_, &queued_}) {
    for (const awaited_task& task : *tasks) {
      const auto input = std::ranges::find(task.inputs, false, &awaited_input::settled);
      if (input == task.inputs.end()) continue;
      waits.push_back(
          {task.gate, office_.silent_since(input->place.peer, task.since),
           input->notice && !input->copy
               ? std::string("room within QUIESCE_RECEIVE_MEMORY")
               : fmt::format(input->copy ? fmt::runtime("its data to arrive from rank {}")
                                         : fmt::runtime("rank {} to have it ready"),
                             input->place.peer)});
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
