#include "frontends/sycl/buffer.hpp"

#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/plug_ins.hpp"
#include "frontends/sycl/process_wide.hpp"
#include "frontends/sycl/queue.hpp"

#include <sycl/detail/memory/accessor.hpp>
#include <sycl/detail/memory/host_accessor.hpp>

#include <fmt/core.h>

#include <unordered_map>

namespace sycl::detail {
namespace {

/// The buffers that have had placeholder accessors, which do not keep them alive.
struct buffer_list {
  std::unordered_map<std::uint64_t, std::weak_ptr<buffer_state>> by_number;
  std::uint64_t last = 0;
};

/// The closure of a buffer's last task. The loan has to end before its memory goes.
struct last_use {
  std::shared_ptr<const void> own_memory;
  std::shared_ptr<const void> program_memory;
  std::shared_ptr<buffer_state> parent;
  quiesce::loan<std::byte> loan;
  final_copy copy;
  location made_at;

  void operator()(std::span<const std::byte> contents) const try {
    if (copy) copy(contents.data());
  } catch (...) {
    report_loss(message_of(std::current_exception()));
  }
  void report_loss(std::string_view reason) const {
    fmt::print(stderr,
               "quiesce: the final data of the buffer made at {} could not be written: {}\n",
               describe(made_at), reason);
  }
};

} // namespace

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

buffer_state::~buffer_state() {
  if (listed_as != 0) process_wide<buffer_list>()->by_number.erase(listed_as);
  try {
    if (open_) finish();
  } catch (const quiesce::usage_error&) { // NOLINT(bugprone-empty-catch)
    // This is a forked child, and the buffer is its parent's.
  }
}

void buffer_state::finish() {
  last_use last{own_memory_, std::move(source_.keeper), parent, {}, {}, made_at_};
  if (written_ && writes_back_) {
    last.copy = std::move(final_copy_);
    if (std::function<void()> update = parent || redirected_ ? nullptr : host_update())
      last.copy = [update = std::move(update)](const void* /*contents*/) { update(); };
  }
  if (parent && !last.copy) return;
  const bool only_ours = last.program_memory && last.program_memory.use_count() == 1;
  const bool waits = (source_.host && !only_ours) || last.copy;
  if (waits && !last.copy && !last.own_memory && !last.program_memory) return; // The loan waits.
  if (last.own_memory && !last.copy) {
    end_with(quiesce::write(data_), std::move(last), waits); // What a GPU has need not come back.
  } else {
    end_with(quiesce::update(data_), std::move(last), waits);
  }
}

template <class Access, class LastUse>
void buffer_state::end_with(const Access& access, LastUse last, bool waits) {
  try {
    if (const auto idle = runtime_->try_acquire(access, made_at_)) {
      last(*idle);
      return;
    }
  } catch (const quiesce::deadlock_error&) { // NOLINT(bugprone-empty-catch)
    // A broken deadlock has poisoned it, and has been reported. The task below ignores that.
  } catch (const quiesce::usage_error&) {
    throw;
  } catch (const quiesce::error& cause) { // A GPU has failed it.
    if (std::exchange(last.copy, nullptr)) last.report_loss(cause.what());
  }
  // If the loan ends inside a task that uses it, its end is deferred; so this task keeps the
  // memory.
  auto task = runtime_->task(access);
  task.name("end of a buffer").always();
  if (!waits) {
    last.loan = std::move(loan_);
    task.in(chore_group());
  }
  // A sub-buffer has no loan to wait for its copy, so a group does.
  std::optional<quiesce::group> joined;
  if (parent) task.in(joined.emplace(*runtime_, made_at_));
  keep_submitter_loaded(*runtime_, task.run(std::move(last), made_at_), made_at_);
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

std::uint64_t enlist_buffer(const std::shared_ptr<buffer_state>& subject) {
  const process_wide<buffer_list> all;
  if (subject->listed_as == 0) all->by_number.emplace(subject->listed_as = ++all->last, subject);
  has_placeholders = true;
  return subject->listed_as;
}

std::shared_ptr<buffer_state> find_buffer(std::uint64_t number) {
  const process_wide<buffer_list> all;
  const auto found = all->by_number.find(number);
  return found == all->by_number.end() ? nullptr : found->second.lock();
}

host_hold::host_hold(std::shared_ptr<buffer_state> target, use_kind how, location where)
    : target_(std::move(target)) {
  target_->open_for(how);
  const quiesce::data<std::byte>& data = target_->data();
  translated([&] {
    quiesce::runtime& runtime = quiesce::default_runtime();
    if (how == use_kind::read) {
      reading_ = runtime.acquire(quiesce::read(data), where);
    } else {
      writing_ = how == use_kind::update ? runtime.acquire(quiesce::update(data), where)
                                         : runtime.acquire(quiesce::write(data), where);
    }
  });
}

} // namespace sycl::detail
