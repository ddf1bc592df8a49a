// What ranks say to one another. A parcel is a run of letters, each a kind, a fixed head and a
// tail.
//
// A transfer is one input or result of one task. Each rank numbers those that it sends to another,
// in the order of submission, and the other numbers those that it expects in the same way:
//
//   notice ->           it is ready; small data and errors ride along, and that is all
//          <- release   "I have that version already"
//          <- pull      "there is storage for it"
//   payload ->          or `forward` to a rank that has pulled it before; the receiver then
//   releases it
#pragma once

#include <quiesce/detail/transport.hpp>

#include <algorithm>
#include <compare>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>

namespace quiesce::detail {

/// Data up to this size rides in its notice.
inline constexpr std::size_t most_inlined = 512;
/// A rank is sent at most so many notices beyond the transfers that it has submitted.
inline constexpr std::uint64_t notice_window = 4096;

/// A part of an owned datum, as all ranks know it.
struct piece {
  std::uint64_t id = 0;
  std::uint64_t row = 0;
  std::uint64_t column = 0;
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;

  auto operator<=>(const piece&) const = default;
};

/// How many tasks have concerned two ranks so far, and their running hash.
struct tally {
  std::uint64_t tasks = 0;
  std::uint64_t hash = 0;

  bool operator==(const tally&) const = default;
};

enum class letter_kind : std::uint8_t {
  notice,
  pull,
  release,
  payload,
  refusal,
  forward,
  decline,
  credit,
  arrival,
  vote,
  outcome,
  interruption,
  history,
  difference,
  audit,
  abort,
  verdict,
  // These are only questions and answers, which change nothing.
  check,
  stuck,
  probe,
  answer,
};

namespace letter {

enum class form : std::uint64_t {
  inlined,
  held,
  failed,
  /// It failed with an error that a collective call has taken already.
  failed_before
}; // NOLINT(performance-enum-size): no padding

/// Its tail is the data or the error.
struct notice {
  static constexpr letter_kind kind = letter_kind::notice;
  std::uint64_t number;
  tally history;
  std::uint64_t version;
  std::uint64_t rows;
  form contents;
};

template <letter_kind Kind> struct numbered {
  static constexpr letter_kind kind = Kind;
  std::uint64_t number;
};
using pull = numbered<letter_kind::pull>;
using release = numbered<letter_kind::release>;
/// The answer to a pull that cannot be met. The tail is the error.
using refusal = numbered<letter_kind::refusal>;
/// How many transfers the receiver has submitted.
using credit = numbered<letter_kind::credit>;

/// The next payload from its sender is for this transfer of `owner`.
struct payload {
  static constexpr letter_kind kind = letter_kind::payload;
  std::int64_t owner;
  std::uint64_t number;
};

struct forward {
  static constexpr letter_kind kind = letter_kind::forward;
  std::int64_t to;
  std::uint64_t number;
  piece what;
  std::uint64_t version;
};

/// The copy to forward has gone.
struct decline {
  static constexpr letter_kind kind = letter_kind::decline;
  std::int64_t to;
  std::uint64_t number;
};

/// A subtree has entered the collective call with this number. The tail describes the call.
struct arrival {
  static constexpr letter_kind kind = letter_kind::arrival;
  std::uint64_t number;
  std::uint64_t call;
  std::uint64_t balance;
};
/// A subtree, and then every rank, has done its share of that call. The tail is a `vote_count`.
using vote = numbered<letter_kind::vote>;
using outcome = numbered<letter_kind::outcome>;
/// That call is deadlocked. The tail explains it.
using interruption = numbered<letter_kind::interruption>;
/// Some pair of ranks disagrees, so each is to check with its peers.
using audit = numbered<letter_kind::audit>;

struct check {
  static constexpr letter_kind kind = letter_kind::check;
  tally history;
  /// The collective calls that its sender has entered, and whether it is still in the last.
  std::uint64_t calls;
  std::uint64_t inside;
};
/// The tail has the hashes of a pair's tasks from this number on.
using history = numbered<letter_kind::history>;
/// The first task in which they differ. The tail describes the sender's.
using difference = numbered<letter_kind::difference>;
/// The tail is the error that ends all work between the ranks.
using abort = numbered<letter_kind::abort>;

using stuck = numbered<letter_kind::stuck>;
using probe = numbered<letter_kind::probe>;

} // namespace letter

inline std::span<const std::byte> bytes_of(std::string_view text) noexcept {
  return std::as_bytes(std::span(text));
}
inline std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Collects letters into one parcel for each rank. A rank may write to itself.
class mailbag {
public:
  template <class Letter>
  void post(int to, const Letter& head, std::span<const std::byte> tail = {}) {
    static_assert(std::has_unique_object_representations_v<Letter>);
    packer& out = parcels_[to];
    out(Letter::kind, std::uint32_t{sizeof(head)}, std::uint64_t{tail.size()}, head);
    out.write(tail);
    if (Letter::kind < letter_kind::check) ++sent;
  }
  std::map<int, packer> take() noexcept { return std::exchange(parcels_, {}); }
  bool empty() const noexcept { return parcels_.empty(); }

  /// Letters that may change something.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;

private:
  std::map<int, packer> parcels_;
};

/// One letter of a parcel that has arrived.
struct envelope {
  int from;
  letter_kind kind;
  std::span<const std::byte> head;
  std::span<const std::byte> tail;

  template <class Letter> Letter as() const {
    Letter result;
    unpacker{head}(result);
    return result;
  }

  /// Takes the first letter off `rest`.
  static envelope take(int from, std::span<const std::byte>& rest) {
    unpacker in(rest);
    letter_kind kind{};
    std::uint32_t head = 0;
    in(kind, head);
    const std::size_t tail = in.read_size();
    const std::span<const std::byte> body = rest.last(in.remaining());
    rest = body.subspan(head + tail);
    return {from, kind, body.first(head), body.subspan(head, tail)};
  }
};

} // namespace quiesce::detail
