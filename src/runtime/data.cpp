// The making, describing and freeing of data.
#include "runtime/data.hpp"

#include "device/device_set.hpp"
#include "runtime/access_check.hpp"
#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "trace/tracer.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

region region_of(const datum& loan) noexcept {
  const std::size_t element = loan.shape.element_size;
  return {reinterpret_cast<std::uintptr_t>(loan.host.load()), loan.shape.rows * element,
          loan.shape.columns, loan.ld * element};
}

/// Whether `columns` columns of `rows` elements can be addressed.
bool addressable(std::size_t rows, const shape& extent) noexcept {
  std::ptrdiff_t bytes = 0;
  return !__builtin_mul_overflow(rows, extent.element_size, &bytes) &&
         !__builtin_mul_overflow(bytes, extent.columns, &bytes);
}

void free_host(core& owner, const host_block& block) noexcept {
  owner.host.free(block);
  if (owner.trace) owner.trace->note_host_memory(-static_cast<std::ptrdiff_t>(block.size));
}

[[gnu::noinline]] void* allocate_host(datum& subject) {
  const host_block block = subject.owner->host.allocate(subject.bytes(), subject.shape.alignment);
  if (!block.address) {
    throw out_of_memory(fmt::format(
        "{} needs {} of host memory, which the system refused; it has {}", describe(subject),
        describe_bytes(subject.bytes()), describe_bytes(host_memory_size())));
  }
  tracer* const trace = subject.owner->trace.get();
  if (trace) trace->note_host_memory(static_cast<std::ptrdiff_t>(block.size));
  {
    // Two clean-up tasks may read data that was never written at the same time.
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

} // namespace

buffer host_buffer(datum& subject) {
  void* address = subject.host.load(std::memory_order_acquire);
  if (!address && !subject.borrowed) address = allocate_host(subject);
  return {address, subject.shape.rows, subject.shape.columns, subject.ld};
}

std::string describe(datum& subject) {
  const std::lock_guard lock(subject.queue.lock);
  if (!subject.name.empty()) return fmt::format("data \"{}\"", subject.name);
  if (subject.made_at.line == 0) return "scratch memory";
  return fmt::format("the data {} at {}", subject.borrowed ? "borrowed" : "made",
                     describe(subject.made_at));
}

void retain(datum* object) noexcept {
  object->handles.fetch_add(1, std::memory_order_relaxed); // The caller has one already.
}

void release(datum* object) noexcept {
  if (object->owner->forked() || object->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  {
    const std::lock_guard lock(object->queue.lock);
    object->queue.orphaned = true;
    if (!object->queue.empty()) return;
  }
  destroy(*object);
}

void destroy(datum& subject) noexcept {
  if (subject.on_devices.load(std::memory_order_acquire)) {
    subject.owner->devices->forget(subject);
  } else {
    free_datum(subject);
  }
}

void free_datum(datum& subject) noexcept {
  core& owner = *subject.owner;
  if (owner.config.check && subject.storage.address)
    fill_stale(host_buffer(subject), subject.shape.element_size);
  if (subject.storage.address) free_host(owner, subject.storage);
  if (owner.host.over_limit()) owner.devices->request_trim();
  delete &subject;
}

void return_memory(datum& loan) noexcept {
  loan.owner->loans.remove(&loan, region_of(loan), loan.writable);
}

shape shape_of(const datum* object) noexcept { return object ? object->shape : shape{}; }

void set_name(datum* object, std::string_view name) {
  if (!object) throw usage_error("an empty data handle cannot be named");
  object->owner->check_process();
  std::string text(name);
  const std::lock_guard lock(object->queue.lock);
  object->name.swap(text);
}

void refuse_handle(use what, const char* user, location where) {
  const std::string subject = fmt::format("the {} at {}", user, describe(where));
  if (!what.target) {
    throw usage_error(subject + " names an empty data handle: default-constructed, or moved from");
  }
  what.target->owner->check_process();
  throw usage_error(
      fmt::format(writes(what.how) && !what.target->writable
                      ? fmt::runtime("{} would change {}, which is a loan of const elements")
                      : fmt::runtime("{} names {}, which belongs to another runtime"),
                  subject, describe(*what.target)));
}

void refuse_use(const edge& use, std::unique_lock<spin_lock>& submission) {
  const bool ended = use.target->loan_ended;
  submission.unlock();
  throw usage_error(fmt::format(
      ended ? fmt::runtime("{} names {}, whose loan has ended")
            : fmt::runtime("{} reads {}, which has never been written; give it a task with write() "
                           "first"),
      describe(use.owner()), describe(*use.target)));
}

} // namespace quiesce::detail

namespace quiesce {

detail::handle<detail::datum> runtime::make_datum(const detail::shape& shape, location where) {
  state_->check_process();
  if (!detail::addressable(shape.rows, shape)) {
    throw out_of_memory(
        fmt::format("the data at {} has {} x {} elements of {} bytes, which is more "
                    "than can be addressed",
                    detail::describe(where), shape.rows, shape.columns, shape.element_size));
  }
  return detail::handle<detail::datum>::adopt(new detail::datum(state_, shape, where));
}

detail::handle<detail::datum> runtime::borrow_datum(const detail::shape& shape, const void* first,
                                                    std::size_t ld, bool writable, location where) {
  const bool empty = shape.rows == 0 || shape.columns == 0;
  if (!empty && !first) {
    throw usage_error(fmt::format("the loan at {} is of a null pointer", detail::describe(where)));
  }
  if (!empty && (ld < shape.rows || !detail::addressable(ld, shape))) {
    throw usage_error(fmt::format("the loan at {} has {} rows and a leading dimension of {}, which "
                                  "is too {}",
                                  detail::describe(where), shape.rows, ld,
                                  ld < shape.rows ? "small" : "large"));
  }
  auto loan = make_datum(shape, where);
  if (const detail::node* const task = detail::this_thread.current_task())
    loan->made_by = task->sequence;
  loan->borrowed = true;
  loan->written = true;
  loan->writable = writable;
  loan->host = const_cast<void*>(first);
  loan->ld = std::max(loan->ld, ld);
  state_->loans.add(loan.get(), detail::region_of(*loan), writable, where);
  return loan;
}

} // namespace quiesce
