// Changes are the size of the contents, and then a `changed_block` and its mask for each such
// block.
#include "engine/cluster/fingerprint.hpp"

#include "engine/cluster/control_messages.hpp"
#include "engine/graph/datum_storage.hpp"

#include <cstring>
#include <memory>

namespace quiesce::detail {
namespace {

using byte_span = std::span<const std::byte>;

constexpr std::size_t most_blocks = 4096;
constexpr std::size_t smallest_block = 4096;

struct changed_block {
  std::uint64_t index;
  std::uint64_t before;
  std::uint64_t after;
  /// Not 0 if every unit is known to have changed.
  std::uint64_t whole;
  /// The mask has a bit for each unit of the sample, or is empty if none of them has changed.
  std::uint64_t mask_size;
  std::uint64_t masked_hash;
};

std::uint64_t hash_bytes(byte_span run) noexcept {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(run.data()), run.size()});
}

/// Gives `work` the usual sizes as constants, so that its loop makes no call for each unit.
template <class Work> auto with_unit(std::size_t unit, Work work) {
  switch (unit) {
  case 1: return work(std::integral_constant<std::size_t, 1>{});
  case 2: return work(std::integral_constant<std::size_t, 2>{});
  case 4: return work(std::integral_constant<std::size_t, 4>{});
  case 8: return work(std::integral_constant<std::size_t, 8>{});
  default: return work(unit);
  }
}

std::vector<std::byte> mask_of_changes(byte_span before, byte_span after, std::size_t unit) {
  std::vector<std::byte> mask(((before.size() / unit) + 7) / 8);
  with_unit(unit, [&mask, before, after](auto size) {
    for (std::size_t i = 0; i < before.size() / size; ++i) {
      const bool changed = std::memcmp(&before[i * size], &after[i * size], size) != 0;
      mask[i / 8] |= static_cast<std::byte>(changed) << (i % 8);
    }
  });
  return mask;
}

std::uint64_t hash_masked(byte_span values, byte_span mask, std::size_t unit) {
  std::vector<std::byte> chosen(values.begin(), values.end());
  with_unit(unit, [to = chosen.data(), count = values.size() / unit, mask](auto size) {
    for (std::size_t i = 0; i < count; ++i) {
      if (((mask[i / 8] >> (i % 8)) & std::byte{1}) == std::byte{})
        std::memset(to + (i * size), 0, size);
    }
  });
  return hash_bytes(chosen);
}

bool has_unit(byte_span run, byte_span unit) {
  return with_unit(unit.size(), [run, unit](auto size) {
    for (std::size_t at = 0; at < run.size(); at += size) {
      if (std::memcmp(&run[at], unit.data(), size) == 0) return true;
    }
    return false;
  });
}

/// A view's elements in order and without padding, or its object as it is packed.
class contents {
public:
  explicit contents(const fingerprint::source& view) : view_(view) {
    if (!view.storage.type) return;
    auto out = internals::make<packer>(true);
    view.storage.type->pack(out, view.storage.data);
    spare_ = out.take();
  }

  std::size_t size() const noexcept {
    const buffer& storage = view_.storage;
    return storage.type ? spare_.size() : storage.rows * storage.columns * storage.element_size;
  }

  /// It lasts until the next call.
  byte_span block(std::size_t index, std::size_t block_size) {
    const buffer& storage = view_.storage;
    const std::size_t first = index * block_size;
    const std::size_t length = std::min(block_size, size() - first);
    if (storage.type) return byte_span(spare_).subspan(first, length);
    const std::size_t width = storage.rows * storage.element_size;
    const auto address = [&](std::size_t at) {
      return static_cast<const std::byte*>(storage.data) +
             (at / width * storage.ld * storage.element_size) + (at % width);
    };
    const bool has_gaps = storage.columns > 1 && storage.ld != storage.rows;
    const bool may_be_padded = storage.element >= element_type::first_named && view_.clear_padding;
    if (!has_gaps && !may_be_padded) return {address(first), length};

    // The padding is cleared where the elements are aligned.
    spare_.resize(length + view_.alignment);
    void* start = spare_.data();
    std::size_t room = spare_.size();
    auto* const copy = static_cast<std::byte*>(std::align(view_.alignment, length, start, room));
    for (std::size_t done = 0; done < length;) {
      const std::size_t run = std::min(length - done, width - ((first + done) % width));
      std::memcpy(copy + done, address(first + done), run);
      done += run;
    }
    if (may_be_padded) view_.clear_padding(copy, length / storage.element_size);
    return {copy, length};
  }

private:
  fingerprint::source view_;
  std::vector<std::byte> spare_;
};

} // namespace

void fingerprint::plan(const buffer& storage, std::size_t size) noexcept {
  size_ = size;
  // Nothing tells where the members of a structure are, and ranks may write different ones.
  const bool is_structure = storage.element >= element_type::first_named;
  unit_ = is_structure ? 1 : storage.element_size;
  is_opaque_ = storage.type && (!is_structure || size != storage.element_size);
  if (is_opaque_) {
    block_ = std::max<std::size_t>(size, 1);
    return;
  }
  const std::size_t wanted = std::max(smallest_block, (size + most_blocks - 1) / most_blocks);
  block_ = (wanted + storage.element_size - 1) / storage.element_size * storage.element_size;
  sample_ = size <= most_sampled ? block_ : most_sampled / blocks() / unit_ * unit_;
}

fingerprint::fingerprint(const source& view) {
  contents all(view);
  plan(view.storage, all.size());
  samples_.reserve(std::min(size_, blocks() * sample_));
  for (std::size_t index = 0; index < blocks(); ++index) {
    const bytes block = all.block(index, block_);
    const bytes sample = block.first(std::min(sample_, block.size()));
    samples_.insert(samples_.end(), sample.begin(), sample.end());
    if (!is_exact()) hashes_.push_back(hash_bytes(block));
  }
}

fingerprint fingerprint::of_blank(const source& view) {
  const std::uint32_t element = view.storage.element_size;
  const std::span all(static_cast<std::byte*>(view.storage.data),
                      view.storage.rows * view.storage.columns * element);
  fingerprint layout;
  layout.plan(view.storage, all.size());
  for (std::size_t first = 0; first < all.size(); first += layout.block_) {
    const auto block = all.subspan(first, std::min(layout.block_, all.size() - first));
    if (first < most_sampled) {
      // These values are unlikely to be written.
      fill_stale({block.data(), 1, 1, 1, element, mode::write, {}, nullptr});
      for (std::size_t done = element; done < block.size(); done *= 2)
        std::memcpy(&block[done], block.data(), std::min(done, block.size() - done));
    } else if (block[0] != std::byte{} ||
               std::memcmp(block.data(), block.data() + 1, block.size() - 1) != 0) {
      // Fresh pages are zero already, and take no memory while they are only read.
      std::ranges::fill(block, std::byte{});
    }
  }
  fingerprint blank(view);
  blank.is_blank_ = blank.unit_ == element;
  return blank;
}

fingerprint::bytes fingerprint::sample_of(std::size_t block) const noexcept {
  const bytes rest = bytes(samples_).subspan(block * sample_);
  return rest.first(std::min(sample_, rest.size()));
}

std::uint64_t fingerprint::hash_of(std::size_t block) const noexcept {
  return is_exact() ? hash_bytes(sample_of(block)) : hashes_[block];
}

std::string fingerprint::changes(const source& view) const {
  contents all(view);
  packer out;
  out(std::uint64_t{all.size()});
  if (is_opaque_ || all.size() != size_) {
    const std::uint64_t after = hash_bytes(all.block(0, all.size()));
    if (all.size() == size_ && (size_ == 0 || after == hash_of(0))) return {};
    out(changed_block{0, 0, after, 1, 0, 0});
    return text_of(out.take());
  }
  bool any = false;
  for (std::size_t index = 0; index < blocks(); ++index) {
    const bytes block = all.block(index, block_);
    const bytes sample = sample_of(index);
    const bool same_sample = std::memcmp(sample.data(), block.data(), sample.size()) == 0;
    if (same_sample && is_exact()) continue;
    changed_block change{index, hash_of(index), hash_bytes(block), 0, 0, 0};
    if (change.after == change.before) continue;
    any = true;
    std::vector<std::byte> mask;
    if (is_blank_ && !has_unit(block, sample.first(unit_))) {
      change.whole = 1;
    } else if (!same_sample) {
      mask = mask_of_changes(sample, block, unit_);
      change.mask_size = mask.size();
      change.masked_hash = hash_masked(block.first(sample.size()), mask, unit_);
    }
    out(change);
    out.write(mask);
  }
  return any ? text_of(out.take()) : std::string();
}

fingerprint::outcome fingerprint::compare(std::string_view changes) const {
  const bytes all = bytes_of(changes);
  unpacker in(all);
  std::uint64_t size = 0;
  in(size);
  if (size != size_) return outcome::lost;
  outcome found = outcome::kept;
  while (size_ > 0 && in.remaining() > 0) {
    changed_block change{};
    in(change);
    const bytes rest = all.last(in.remaining());
    const bytes mask = rest.first(change.mask_size);
    in = unpacker(rest.subspan(mask.size()));
    const std::uint64_t ours = hash_of(change.index);
    if (ours == change.after) continue;
    if (change.whole != 0 || ours == change.before) return outcome::lost;
    if (!mask.empty() && hash_masked(sample_of(change.index), mask, unit_) != change.masked_hash)
      return outcome::lost;
    if (!is_exact()) found = outcome::unknown;
  }
  return found;
}

} // namespace quiesce::detail
