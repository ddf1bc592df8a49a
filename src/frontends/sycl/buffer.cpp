// Makes buffers, and chooses their memory. buffer_destructor.cpp ends them.
#include "frontends/sycl/buffer.hpp"

#include "frontends/sycl/errors.hpp"

#include <fmt/format.h>

namespace sycl::detail {

buffer_state::buffer_state(buffer_source source, const property_list& list, location where)
    : properties(internals::state(list)), made_at_(where), source_(std::move(source)) {
  if (source_.bytes > PTRDIFF_MAX) {
    throw exception(errc::memory_allocation,
                    fmt::format("the buffer at {} is larger than any memory", describe(where)));
  }
  // Memory that must not be written is copied now, while it is sure to be there.
  if (source_.host && !source_.returns && !source_.read_only) open();
}

buffer_state::buffer_state(std::shared_ptr<buffer_state> whole, std::size_t offset,
                           std::size_t bytes, location where)
    : parent(std::move(whole)), properties(parent->properties), made_at_(where),
      offset_(bytes == 0 ? 0 : offset),
      source_{bytes, 1, nullptr, false, parent->source_.read_only, {}, {}} {}

void* buffer_state::open() {
  if (!open_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(mutex_);
    if (!open_) translated([this] { choose_memory(); });
    open_.store(true, std::memory_order_release);
  }
  return memory_;
}

void* buffer_state::open_for(use_kind how) {
  if (how != use_kind::read && !written_) {
    if (source_.read_only) {
      throw exception(errc::invalid, fmt::format("the buffer made at {} has const elements, so it "
                                                 "cannot be written",
                                                 describe(made_at_)));
    }
    written_ = true;
    if (parent) parent->written_ = true;
  }
  return open();
}

void buffer_state::choose_memory() {
  if (parent) {
    memory_ = static_cast<std::byte*>(parent->open()) + offset_;
    runtime_ = parent->runtime_;
    data_ = parent->data_.part(offset_, source_.bytes, made_at_);
    return;
  }
  runtime_ = &quiesce::default_runtime();
  const bool in_place =
      source_.read_only || (source_.returns && ((writes_back_ && !redirected_) ||
                                                properties.has(property_kind::use_host_ptr)));
  if (source_.host && in_place &&
      reinterpret_cast<std::uintptr_t>(source_.host) % source_.alignment == 0) {
    try {
      memory_ = static_cast<std::byte*>(const_cast<void*>(source_.host));
      loan_ = runtime_->borrow(std::span(memory_, source_.bytes), made_at_);
    } catch (const quiesce::usage_error&) {
      lend_own_memory(); // Another buffer has some of it.
    }
  } else {
    lend_own_memory();
  }
  data_ = loan_;
  data_.name("the buffer made at " + describe(made_at_));
}

void buffer_state::lend_own_memory() {
  runtime_->catch_up();
  try {
    own_memory_ = source_.allocate();
  } catch (const std::bad_alloc&) {
    own_memory_ = nullptr;
  }
  if (!own_memory_ && source_.bytes > 0) {
    throw exception(errc::memory_allocation,
                    fmt::format("the buffer made at {} needs {} bytes, which its allocator refused",
                                describe(made_at_), source_.bytes));
  }
  memory_ = static_cast<std::byte*>(own_memory_.get());
  if (source_.host)
    std::copy_n(static_cast<const std::byte*>(source_.host), source_.bytes, memory_);
  loan_ = runtime_->borrow(std::span(memory_, source_.bytes), made_at_);
}

void buffer_state::set_final_copy(final_copy copy) {
  const std::lock_guard lock(mutex_);
  redirected_ = true;
  std::swap(final_copy_, copy);
}

void buffer_state::set_write_back(bool wanted) {
  const std::lock_guard lock(mutex_);
  writes_back_ = wanted;
}

bool buffer_state::has_address(const void* address) const noexcept {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(memory_) <
         source_.bytes;
}

std::function<void()> buffer_state::host_update() const {
  const buffer_state& whole = parent ? *parent : *this;
  if (!whole.source_.host || !whole.source_.returns || !whole.own_memory_) return {};
  auto* const host = static_cast<std::byte*>(const_cast<void*>(whole.source_.host));
  return [to = host + offset_, from = memory_, bytes = source_.bytes] {
    std::copy_n(from, bytes, to);
  };
}

std::shared_ptr<buffer_state> make_buffer(buffer_source source, const property_list& list,
                                          location where) {
  return std::make_shared<buffer_state>(std::move(source), list, where);
}

std::shared_ptr<buffer_state> make_sub_buffer(const std::shared_ptr<buffer_state>& of,
                                              std::size_t offset, std::size_t bytes,
                                              location where) {
  if (of->parent) fail(errc::invalid, "a sub-buffer cannot have sub-buffers of its own");
  return std::make_shared<buffer_state>(of, offset, bytes, where);
}

void* open_buffer(buffer_state& subject) { return subject.open(); }
const property_values& properties_of(const buffer_state& subject) noexcept {
  return subject.properties;
}
bool has_parent(const buffer_state& subject) noexcept { return subject.parent != nullptr; }
void set_final_copy(buffer_state& subject, final_copy copy) {
  subject.set_final_copy(std::move(copy));
}
void set_write_back(buffer_state& subject, bool wanted) { subject.set_write_back(wanted); }

} // namespace sycl::detail
