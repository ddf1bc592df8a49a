// A summary of a view's contents in bounded memory, for comparing the views of two ranks.
//
// The contents are cut into a bounded number of blocks. A fingerprint has a hash of each block and
// a sample from its start. For up to `most_sampled` bytes, the samples are the whole contents.
// Within samples the comparison is exact. Elsewhere it cannot always tell a rank that wrote other
// values than the owner from one that wrote only some of the owner's.
#pragma once

#include "engine/graph/datum.hpp"

#include <string>
#include <vector>

namespace quiesce::detail {

inline constexpr std::size_t most_sampled = std::size_t{8} << 20;

/// Its members throw `std::bad_alloc`, and what an object's packing throws.
class fingerprint {
public:
  struct source {
    buffer storage;
    padding_clearer clear_padding;
    std::size_t alignment;
  };
  /// From better to worse.
  enum class outcome : std::uint8_t { kept, unknown, lost };

  explicit fingerprint(const source& view);
  /// For a contiguous copy that has no contents yet. Fills it with values against which writes
  /// show.
  static fingerprint of_blank(const source& view);

  /// The changes since the fingerprint was taken, packed for another rank. Empty if there are none.
  std::string changes(const source& view) const;
  /// On the fingerprint of the owner's final contents: whether those keep another rank's `changes`.
  outcome compare(std::string_view changes) const;

private:
  using bytes = std::span<const std::byte>;

  fingerprint() = default;
  void plan(const buffer& storage, std::size_t size) noexcept;
  std::size_t blocks() const noexcept { return (size_ + block_ - 1) / block_; }
  bool is_exact() const noexcept { return sample_ == block_; }
  bytes sample_of(std::size_t block) const noexcept;
  std::uint64_t hash_of(std::size_t block) const noexcept;

  /// In bytes: the contents, a block, a sample, and what counts as changed together.
  std::size_t size_ = 0;
  std::size_t block_ = 1;
  std::size_t sample_ = 0;
  std::size_t unit_ = 1;
  /// An object that counts as one value.
  bool is_opaque_ = false;
  /// Every unit of a block is like its first.
  bool is_blank_ = false;
  std::vector<std::byte> samples_;
  /// Empty if the samples are everything.
  std::vector<std::uint64_t> hashes_;
};

} // namespace quiesce::detail
