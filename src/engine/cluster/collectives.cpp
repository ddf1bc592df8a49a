#include "engine/cluster/collectives.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

int parent_of(int rank) noexcept { return (rank - 1) / 2; }

handle<failure> deadlock_failure(const std::string& explanation) {
  return make_failure(std::make_exception_ptr(deadlock_error(explanation)), {});
}

} // namespace

int collectives::participants() const noexcept {
  return 1 + std::clamp(comm_.ranks - 1 - (2 * comm_.rank), 0, 2);
}

void collectives::enter(std::uint64_t call, std::string text, std::uint64_t balance) {
  inside_ = true;
  add_entry({++call_number_, call, balance}, fmt::format("rank {} {}", comm_.rank, text));
}

void collectives::leave() noexcept { inside_ = false; }

void collectives::add_entry(const control::collective_enter& header, const std::string& text) {
  if (comm_.abort_cause) return;
  call_state& state = pending_[header.number];
  if (state.entered++ == 0) {
    state.call = header.call;
    state.text = text;
  } else if (header.call != state.call && !std::exchange(state.diverged, true)) {
    abort_all(std::make_exception_ptr(divergence_error(
        fmt::format("divergence: the ranks differ in their collective call number {}: {}, but {}",
                    header.number, std::min(state.text, text), std::max(state.text, text)))));
  }
  state.balance += header.balance;
  if (state.entered < participants() || state.diverged) return;
  if (comm_.rank != 0) {
    comm_.outbox.post(parent_of(comm_.rank),
                      control::collective_enter{header.number, state.call, state.balance},
                      bytes_of(state.text));
  } else if (state.balance != 0) {
    state.diverged = true;
    comm_.broadcast(control::check_request{header.number});
  }
}

void collectives::contribute(node& completion, std::shared_ptr<contribution> own) {
  completion_ = &completion;
  own_ = std::move(own);
  contributed_at_ = coarse_now();
  if (comm_.abort_cause) return complete(comm_.abort_cause);
  if (const auto& explanation = pending_[call_number_].deadlock)
    return complete(deadlock_failure(*explanation));

  partial_result partial;
  for (const auto& [error, signature] : own_->errors) {
    partial.add_error(comm_.encode(error), signature, error->remote);
  }
  if (own_->caught != 0) partial.add_caught(own_->caught);
  if (own_->rows) partial.add_view(*own_->rows, own_->contents);
  for (const std::string& report : own_->view_reports) partial.add_view_report(report, comm_.rank);
  add_contribution(comm_.rank, call_number_, partial.pack());
}

void collectives::add_contribution(int from, std::uint64_t number,
                                   std::span<const std::byte> packed) {
  if (comm_.abort_cause) return;
  call_state& state = pending_[number];
  state.contributions[from].assign(packed.begin(), packed.end());
  if (std::ssize(state.contributions) < participants() || state.diverged) return;
  partial_result partial;
  for (const auto& [rank, part] : state.contributions) partial.merge(part);
  if (comm_.rank != 0)
    return comm_.outbox.post(parent_of(comm_.rank), control::collective_reduce{number},
                             partial.pack());
  partial.finish(comm_.ranks);
  broadcast_result(number, partial.pack());
}

void collectives::broadcast_result(std::uint64_t number, std::span<const std::byte> packed) {
  for (int child = 1; child < participants(); ++child) {
    comm_.outbox.post((2 * comm_.rank) + child, control::collective_result{number}, packed);
  }
  pending_.erase(pending_.begin(), pending_.upper_bound(number));
  if (number != call_number_ || !completion_) return;
  comm_.history.forget_history();
  partial_result partial;
  partial.merge(packed);
  for (const std::string& error : partial.errors()) {
    // An error of this rank's has to stay the same object, even if the codec has forgotten it.
    const auto own = std::ranges::find_if(own_->errors, [&error](const contribution::entry& each) {
      return std::ranges::equal(each.error->encoded, bytes_of(error));
    });
    own_->agreed_errors.push_back(own != own_->errors.end() ? own->error
                                                            : comm_.decode(bytes_of(error)));
  }
  own_->rows = partial.rows();
  own_->contents = partial.contents();
  own_->all_view_reports = partial.view_reports();
  complete({});
}

void collectives::complete(const handle<failure>& cause) {
  inside_ = false;
  own_.reset(); // The caller has it too.
  comm_.finish(*std::exchange(completion_, nullptr), cause);
}

void collectives::interrupt_all(const std::string& explanation) {
  if (inside_ && !pending_[call_number_].deadlock)
    comm_.broadcast(control::collective_deadlock{call_number_}, bytes_of(explanation));
}

const std::string* collectives::deadlock() const noexcept {
  const auto state = pending_.find(call_number_);
  return inside_ && !completion_ && state != pending_.end() && state->second.deadlock
             ? &*state->second.deadlock
             : nullptr;
}

void collectives::check_with(int peer) {
  comm_.outbox.post(peer, control::digest_check{comm_.history.digest_with(peer), call_number_,
                                                inside_ ? 1U : 0U});
}

/// Only a rank that is inside a collective call is known to have submitted all the tasks that come
/// before that call.
void collectives::compare(int peer, const control::digest_check& theirs) {
  if (!inside_ || theirs.calls > call_number_ || pending_[call_number_].deadlock) return;
  const task_digest ours = comm_.history.digest_with(peer);
  const bool both_inside = theirs.calls == call_number_ && theirs.inside != 0;
  if (both_inside ? theirs.digest != ours
                  : theirs.calls < call_number_ && theirs.digest.tasks > ours.tasks)
    find_divergence(peer);
}

void collectives::find_divergence(int peer) {
  if (comm_.abort_cause || !diverged_peers_.insert(peer).second) return;
  const auto [first, hashes] = comm_.history.hashes(peer);
  comm_.outbox.post(peer, control::task_hashes{first}, std::as_bytes(std::span(hashes)));
}

void collectives::abort_all(const std::exception_ptr& error) {
  if (comm_.abort_cause) return;
  const handle<failure> cause = make_failure(error, {});
  // Every collective call throws it, and the end of the runtime reports it if none has.
  cause->seen = true;
  comm_.broadcast(control::abort{}, comm_.encode(cause));
}

void collectives::read(const control_message& message) {
  const std::uint64_t number = message.as<control::collective_reduce>().number;
  switch (message.kind) {
  case control_kind::collective_enter:
    return add_entry(message.as<control::collective_enter>(), text_of(message.body));
  case control_kind::collective_reduce: return add_contribution(message.from, number, message.body);
  case control_kind::collective_result: return broadcast_result(number, message.body);
  case control_kind::digest_check:
    return compare(message.from, message.as<control::digest_check>());
  case control_kind::collective_deadlock:
    if (number < call_number_) return;
    pending_[number].deadlock = text_of(message.body);
    if (number == call_number_ && completion_) complete(deadlock_failure(text_of(message.body)));
    return;
  case control_kind::check_request:
    for (const int peer : comm_.history.peers()) check_with(peer);
    return;
  case control_kind::task_hashes: {
    std::vector<std::uint64_t> hashes(message.body.size() / sizeof(std::uint64_t));
    std::ranges::copy(message.body, std::as_writable_bytes(std::span(hashes)).begin());
    const std::uint64_t first = comm_.history.first_difference(message.from, number, hashes);
    return comm_.outbox.post(message.from, control::first_difference{first},
                             bytes_of(comm_.history.describe(message.from, first)));
  }
  default: break;
  }
  std::array sides{std::pair{comm_.rank, comm_.history.describe(message.from, number)},
                   std::pair{message.from, text_of(message.body)}};
  std::ranges::sort(sides);
  abort_all(std::make_exception_ptr(divergence_error(fmt::format(
      "divergence: ranks {0} and {2} first differ in number {4} of the tasks that concern both: "
      "rank {0} {1}, "
      "but rank {2} {3}{5}. All ranks have to make owned data in one order and wait at the same "
      "points, and a rank may leave out only tasks that touch nothing it owns or runs.",
      sides[0].first, sides[0].second, sides[1].first, sides[1].second, number + 1,
      sides[0].second == sides[1].second
          ? " with other data, types, sizes or modes, or another rank to run on"
          : ""))));
}

void collectives::cancel_all() {
  pending_.clear();
  if (completion_) complete(comm_.abort_cause);
}

void collectives::list(std::vector<activity>& waits) const {
  if (!completion_) return;
  const auto state = pending_.find(call_number_);
  std::string awaited = "the other ranks";
  for (int child = participants() - 1; child > 0 && state != pending_.end(); --child) {
    const int rank = (2 * comm_.rank) + child;
    if (state->second.contributions.contains(rank)) continue;
    awaited = fmt::format(2 * rank + 1 < comm_.ranks ? fmt::runtime("rank {} or one after it")
                                                     : fmt::runtime("rank {}"),
                          rank);
  }
  waits.push_back(
      {handle<node>::share(completion_), contributed_at_, awaited + " to get that far"});
}

} // namespace quiesce::detail
