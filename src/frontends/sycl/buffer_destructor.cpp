// Ends a buffer: writes its final data back, and frees its memory after its last command.
#include "frontends/sycl/buffer.hpp"
#include "frontends/sycl/cleanup.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/placeholders.hpp"
#include "frontends/sycl/plug_ins.hpp"

#include <fmt/format.h>

namespace sycl::detail {
namespace {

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

buffer_state::~buffer_state() {
  if (listed_as != 0) unregister_buffer(listed_as);
  try {
    if (open_) finish();
  } catch (const quiesce::usage_error&) { // NOLINT(bugprone-empty-catch)
    // This is a forked child, and the buffer is its parent's.
  }
}

void buffer_state::finish() {
  last_use last{own_memory_, std::move(source_.keep_alive), parent, {}, {}, made_at_};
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
  auto task = runtime_->task(access).unnested();
  task.name("end of a buffer").always();
  if (!waits) {
    runtime_->retire(data_, source_.bytes);
    last.loan = std::move(loan_);
    task.in(cleanup_group());
  }
  // A sub-buffer has no loan to wait for its copy, so a group does.
  std::optional<quiesce::group> joined;
  if (parent) task.in(joined.emplace(*runtime_, made_at_));
  keep_submitter_loaded(*runtime_, task.run(std::move(last), made_at_), made_at_);
}

} // namespace sycl::detail
