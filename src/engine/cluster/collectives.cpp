#include "engine/cluster/collectives.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

int parent_of(int rank) noexcept { return (rank - 1) / 2; }

handle<failure> deadlock_failure(const std::string& explanation) {
  return make_failure(std::make_exception_ptr(deadlock_error(explanation)), {});
}

} // namespace

int agreement::voters() const noexcept {
  return 1 + std::clamp(office_.ranks - 1 - (2 * office_.rank), 0, 2);
}

void agreement::enter(std::uint64_t call, std::string text, std::uint64_t balance) {
  inside_ = true;
  add_arrival({++calls_, call, balance}, fmt::format("rank {} {}", office_.rank, text));
}

void agreement::leave() noexcept { inside_ = false; }

void agreement::add_arrival(const letter::arrival& head, const std::string& text) {
  if (office_.broken) return;
  round& state = rounds_[head.number];
  if (state.arrivals++ == 0) {
    state.call = head.call;
    state.text = text;
  } else if (head.call != state.call && !std::exchange(state.disputed, true)) {
    give_up_all(std::make_exception_ptr(divergence_error(
        fmt::format("divergence: the ranks differ in their collective call number {}: {}, but {}",
                    head.number, std::min(state.text, text), std::max(state.text, text)))));
  }
  state.balance += head.balance;
  if (state.arrivals < voters() || state.disputed) return;
  if (office_.rank != 0) {
    office_.mail.post(parent_of(office_.rank),
                      letter::arrival{head.number, state.call, state.balance},
                      bytes_of(state.text));
  } else if (state.balance != 0) {
    state.disputed = true;
    office_.tell_all(letter::audit{head.number});
  }
}

void agreement::vote(node& outcome, std::shared_ptr<ballot> own) {
  outcome_ = &outcome;
  ballot_ = std::move(own);
  voted_at_ = coarse_now();
  if (office_.broken) return end_outcome(office_.broken);
  if (const auto& explanation = rounds_[calls_].interruption)
    return end_outcome(deadlock_failure(*explanation));

  vote_count count;
  for (const auto& [error, likeness] : ballot_->errors) {
    count.add_error(office_.encode(error), likeness, error->remote);
  }
  if (ballot_->caught != 0) count.add_caught(ballot_->caught);
  if (ballot_->rows) count.add_rows(*ballot_->rows);
  for (const std::string& note : ballot_->notes) count.add_note(note, office_.rank);
  add_vote(office_.rank, calls_, count.pack());
}

void agreement::add_vote(int from, std::uint64_t number, std::span<const std::byte> packed) {
  if (office_.broken) return;
  round& state = rounds_[number];
  state.votes[from].assign(packed.begin(), packed.end());
  if (std::ssize(state.votes) < voters() || state.disputed) return;
  vote_count count;
  for (const auto& [rank, vote] : state.votes) count.merge(vote);
  if (office_.rank != 0)
    return office_.mail.post(parent_of(office_.rank), letter::vote{number}, count.pack());
  count.close(office_.ranks);
  announce(number, count.pack());
}

void agreement::announce(std::uint64_t number, std::span<const std::byte> packed) {
  for (int child = 1; child < voters(); ++child) {
    office_.mail.post((2 * office_.rank) + child, letter::outcome{number}, packed);
  }
  rounds_.erase(rounds_.begin(), rounds_.upper_bound(number));
  if (number != calls_ || !outcome_) return;
  office_.pairs.forget_history();
  vote_count count;
  count.merge(packed);
  for (const std::string& error : count.errors()) {
    // The codec may have forgotten an error of this rank's, which has to stay what it was.
    const auto own = std::ranges::find_if(ballot_->errors, [&error](const ballot::entry& each) {
      return std::ranges::equal(each.error->encoded, bytes_of(error));
    });
    ballot_->verdict.push_back(own != ballot_->errors.end() ? own->error
                                                            : office_.decode(bytes_of(error)));
  }
  ballot_->rows = count.rows();
  ballot_->all_notes = count.notes();
  end_outcome({});
}

void agreement::end_outcome(const handle<failure>& cause) {
  inside_ = false;
  ballot_.reset(); // The voter has it too.
  office_.finish(*std::exchange(outcome_, nullptr), cause);
}

void agreement::interrupt_all(const std::string& explanation) {
  if (inside_ && !rounds_[calls_].interruption)
    office_.tell_all(letter::interruption{calls_}, bytes_of(explanation));
}

const std::string* agreement::interruption() const noexcept {
  const auto state = rounds_.find(calls_);
  return inside_ && !outcome_ && state != rounds_.end() && state->second.interruption
             ? &*state->second.interruption
             : nullptr;
}

void agreement::check_with(int peer) {
  office_.mail.post(peer, letter::check{office_.pairs.tally_with(peer), calls_, inside_ ? 1U : 0U});
}

/// Only a rank that is inside a collective call is known to have submitted all that comes before
/// it.
void agreement::compare(int peer, const letter::check& theirs) {
  if (!inside_ || theirs.calls > calls_ || rounds_[calls_].interruption) return;
  const tally ours = office_.pairs.tally_with(peer);
  const bool both_inside = theirs.calls == calls_ && theirs.inside != 0;
  if (both_inside ? theirs.history != ours
                  : theirs.calls < calls_ && theirs.history.tasks > ours.tasks)
    disagree(peer);
}

void agreement::disagree(int peer) {
  if (office_.broken || !disagreeing_.insert(peer).second) return;
  const auto [first, hashes] = office_.pairs.hashes(peer);
  office_.mail.post(peer, letter::history{first}, std::as_bytes(std::span(hashes)));
}

void agreement::give_up_all(const std::exception_ptr& error) {
  if (office_.broken) return;
  const handle<failure> cause = make_failure(error, {});
  cause->seen =
      true; // Every collective call throws it, and the end of the runtime tells if none has.
  office_.tell_all(letter::abort{}, office_.encode(cause));
}

void agreement::read(const envelope& mail) {
  const std::uint64_t number = mail.as<letter::vote>().number;
  switch (mail.kind) {
  case letter_kind::arrival: return add_arrival(mail.as<letter::arrival>(), text_of(mail.tail));
  case letter_kind::vote: return add_vote(mail.from, number, mail.tail);
  case letter_kind::outcome: return announce(number, mail.tail);
  case letter_kind::check: return compare(mail.from, mail.as<letter::check>());
  case letter_kind::interruption:
    if (number < calls_) return;
    rounds_[number].interruption = text_of(mail.tail);
    if (number == calls_ && outcome_) end_outcome(deadlock_failure(text_of(mail.tail)));
    return;
  case letter_kind::audit:
    for (const int peer : office_.pairs.peers()) check_with(peer);
    return;
  case letter_kind::history: {
    std::vector<std::uint64_t> hashes(mail.tail.size() / sizeof(std::uint64_t));
    std::ranges::copy(mail.tail, std::as_writable_bytes(std::span(hashes)).begin());
    const std::uint64_t first = office_.pairs.first_difference(mail.from, number, hashes);
    return office_.mail.post(mail.from, letter::difference{first},
                             bytes_of(office_.pairs.describe(mail.from, first)));
  }
  default: break;
  }
  std::array sides{std::pair{office_.rank, office_.pairs.describe(mail.from, number)},
                   std::pair{mail.from, text_of(mail.tail)}};
  std::ranges::sort(sides);
  give_up_all(std::make_exception_ptr(divergence_error(fmt::format(
      "divergence: ranks {0} and {2} first differ in number {4} of the tasks that concern both: "
      "rank {0} {1}, "
      "but rank {2} {3}{5}. All ranks have to make owned data in one order and wait at the same "
      "points, and a rank may leave out only tasks that touch nothing it owns or runs.",
      sides[0].first, sides[0].second, sides[1].first, sides[1].second, number + 1,
      sides[0].second == sides[1].second
          ? " with other data, types, sizes or modes, or another rank to run on"
          : ""))));
}

void agreement::cancel_all() {
  rounds_.clear();
  if (outcome_) end_outcome(office_.broken);
}

void agreement::list(std::vector<activity>& waits) const {
  if (!outcome_) return;
  const auto state = rounds_.find(calls_);
  std::string awaited = "the other ranks";
  for (int child = voters() - 1; child > 0 && state != rounds_.end(); --child) {
    const int rank = (2 * office_.rank) + child;
    if (state->second.votes.contains(rank)) continue;
    awaited = fmt::format(2 * rank + 1 < office_.ranks ? fmt::runtime("rank {} or one after it")
                                                       : fmt::runtime("rank {}"),
                          rank);
  }
  waits.push_back({handle<node>::share(outcome_), voted_at_, awaited + " to get that far"});
}

} // namespace quiesce::detail
