#include "engine/graph/datum_storage.hpp"

#include "base/text/bytes.hpp"
#include "engine/graph/context.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace quiesce::detail {
namespace {

host_block allocate_block(datum& subject, std::size_t bytes) {
  host_block block = subject.owner->host.allocate(bytes, subject.shape.alignment);
  if (!block.address) {
    throw out_of_memory(
        fmt::format("{} needs {} of host memory, which the system refused; it has {}",
                    describe(subject), describe_bytes(bytes), describe_bytes(host_memory_size())));
  }
  if (subject.owner->budget && subject.source != datum_source::receive) {
    try {
      subject.owner->budget->charge(subject, block.size);
    } catch (...) {
      subject.owner->host.free(block);
      throw;
    }
    block.is_charged = true;
  }
  if (subject.owner->trace)
    subject.owner->note_host_memory(static_cast<std::ptrdiff_t>(block.size));
  return block;
}

void set_size(datum& subject, std::size_t size) noexcept {
  std::atomic_ref(subject.shape.rows).store(size, std::memory_order_relaxed); // For `shape_of`.
  subject.ld = std::max<std::size_t>(size, 1);
}

void reallocate(datum& subject, std::size_t bytes) {
  host_budget* const budget = is_pageable(subject) ? subject.owner->budget : nullptr;
  host_block block{nullptr, bytes}; // For paged storage it is only the capacity.
  if (budget && bytes >= smallest_paged) {
    budget->reallocate(subject, bytes);
  } else {
    block = allocate_block(subject, bytes);
    if (subject.bytes() > 0) std::memcpy(block.address, subject.host, subject.bytes());
    if (budget) budget->free_pages(subject);
    subject.host = block.address;
  }
  free_host(*subject.owner, std::exchange(subject.storage, block));
}

} // namespace

void free_host(context& owner, const host_block& block) noexcept {
  if (!block.address) return;
  if (owner.config.check)
    fill_stale({block.address, block.size, 1, block.size, 1, mode::write, {}, nullptr});
  owner.host.free(block);
  if (block.is_charged) owner.budget->refund(block.size);
  if (owner.trace) owner.note_host_memory(-static_cast<std::ptrdiff_t>(block.size));
}

void fill_stale(const buffer& storage) noexcept {
  constexpr auto pattern = std::bit_cast<std::array<char, 4>>(std::uint32_t{0xfffa5a5a});
  if (storage.type || storage.rows == 0) return;
  for (std::size_t column = 0; column < storage.columns; ++column) {
    for (std::size_t i = 0; char& byte : column_of(storage, column)) {
      byte = pattern[i++ % pattern.size()];
    }
  }
  asm volatile("" : : "r"(storage.data) : "memory"); // The stores stay, even just before a free.
}

bool addressable(std::size_t rows, const shape& extent) noexcept {
  std::ptrdiff_t bytes = 0;
  return !__builtin_mul_overflow(rows, extent.element_size, &bytes) &&
         !__builtin_mul_overflow(bytes, extent.columns, &bytes);
}

void fill_with(const buffer& storage, std::span<const std::byte> value) noexcept {
  const std::size_t bytes = storage.rows * value.size();
  for (std::size_t column = 0; column < storage.columns && bytes > 0; ++column) {
    char* const first = static_cast<char*>(storage.data) + (column * storage.ld * value.size());
    std::memcpy(first, value.data(), value.size());
    for (std::size_t done = value.size(); done < bytes; done *= 2) {
      std::memcpy(first + done, first, std::min(done, bytes - done));
    }
  }
}

void* allocate_host(datum& subject) {
  if (!subject.borrowed && this_thread.owner == subject.owner.get())
    subject.domain.store(this_thread.domain, std::memory_order_relaxed);
  if (subject.kind == datum_kind::cell) {
    const std::size_t offset =
        (subject.row + (subject.column * subject.ld)) * subject.shape.element_size;
    return subject.host = static_cast<char*>(lasting_host_buffer(*subject.whole).data) + offset;
  }
  if (subject.borrowed && subject.home == host_memory_node) return nullptr; // It is empty.
  if (void* const paged =
          subject.owner->budget ? subject.owner->budget->fix_address(subject) : nullptr)
    return paged;
  const host_block block = allocate_block(subject, subject.bytes());
  if (!subject.initial.empty())
    fill_with(buffer_of(subject, block.address, subject.ld), subject.initial);
  {
    // Tasks on two of its cells may get here at the same time.
    const std::lock_guard lock(subject.queue.lock);
    if (!subject.host.load()) {
      subject.storage = block;
      subject.host = block.address;
      return block.address;
    }
  }
  free_host(*subject.owner, block);
  return subject.host;
}

buffer lasting_host_buffer(datum& whole) {
  if (whole.owner->budget) whole.owner->budget->fix_address(whole);
  return host_buffer(whole);
}

buffer begin_resize(datum& subject) noexcept {
  datum& origin = origin_of(subject);
  set_size(origin, 0);
  // Its pages may be on disk, and it has not asked for them.
  if (origin.owner->budget && !origin.storage.address) {
    origin.owner->budget->free_pages(origin);
    origin.storage = {};
  }
  return buffer_of(origin, &origin, 1, mode::resize);
}

void follow_resize(datum& subject) noexcept {
  if (!subject.alias.resizable) return;
  const datum& origin = *subject.alias.origin;
  // Readers get here side by side, and then nothing differs.
  if (subject.shape.rows != origin.shape.rows) set_size(subject, origin.shape.rows);
  if (origin.owner->budget) origin.owner->budget->keep_address(*subject.alias.origin);
  if (subject.host != origin.host) subject.host = origin.host.load();
}

buffer resize_storage(datum* object, std::size_t size) {
  datum& subject = *object;
  if (!addressable(size, subject.shape)) {
    throw out_of_memory(
        fmt::format("{} cannot have {} elements of {} bytes, which is more than can be "
                    "addressed",
                    describe(subject), size, subject.shape.element_size));
  }
  const std::size_t bytes = size * subject.shape.element_size;
  // Growth is geometric, and an empty datum gives up a block that is far too large.
  const bool too_large = subject.bytes() == 0 && size > 1 && bytes < subject.storage.size / 4;
  if (bytes > subject.storage.size || too_large) {
    reallocate(subject, std::max(bytes, subject.bytes() + (subject.bytes() / 2)));
  }
  set_size(subject, size);
  return buffer_of(subject, subject.host, subject.ld);
}

} // namespace quiesce::detail
