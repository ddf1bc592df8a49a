#include "sycl/error_box.hpp"

#include "sycl/errors.hpp"
#include "sycl/process_wide.hpp"

#include <cstdio>
#include <map>

namespace sycl::detail {
namespace {

constexpr const char* nobody_asked = "nobody asked for it";

} // namespace

/// The errors of all boxes are kept together, so that exit finds those of a box that was leaked.
struct unread_errors {
  std::map<const error_box*, std::vector<error_box::entry>> by_box;
  bool exited = false;

  /// They are the parent's to report.
  void after_fork() {
    for (auto& [box, errors] : by_box) inherited.push_back(std::exchange(errors, {}));
  }
  std::vector<std::vector<error_box::entry>> inherited;

  /// A library's destructors run after those of the program's globals.
  [[gnu::destructor]] static void at_exit() {
    decltype(by_box) left;
    {
      const process_wide<unread_errors> all;
      all->exited = true;
      left.swap(all->by_box);
    }
    for (const auto& [box, errors] : left) error_box::print(errors, nobody_asked);
  }
};

error_box::~error_box() { print(take(), nobody_asked); }

void error_box::add(std::exception_ptr error, quiesce::location submitted_at) noexcept {
  if (const process_wide<unread_errors> all; !all->exited) {
    all->by_box[this].push_back({std::move(error), submitted_at});
    has_errors_ = true;
    return;
  }
  print({{error, submitted_at}}, nobody_asked);
}

std::vector<error_box::entry> error_box::take() noexcept {
  if (!has_errors_) return {};
  const process_wide<unread_errors> all;
  has_errors_ = false;
  auto taken = all->by_box.extract(this);
  return taken ? std::move(taken.mapped()) : std::vector<entry>();
}

void error_box::hand_over(const std::vector<entry>& errors) const {
  exception_list list;
  for (const entry& each : errors) internals::state(list).push_back(each.error);
  handler_(std::move(list));
}

void error_box::deliver() {
  const std::vector<entry> errors = take();
  if (errors.empty()) return;
  if (handler_) return hand_over(errors);
  print(errors, "neither its queue nor its context has an async_handler, so the program ends");
  std::terminate();
}

void error_box::deliver_last() noexcept {
  const std::vector<entry> errors = take();
  if (errors.empty()) return;
  if (!handler_) return print(errors, nobody_asked);
  try {
    hand_over(errors);
  } catch (...) {
    print(errors, "its async_handler threw in the queue's destructor");
  }
}

void error_box::print(const std::vector<entry>& errors, const char* why) noexcept {
  for (const entry& each : errors) {
    std::fprintf(stderr, "quiesce: the SYCL command submitted at %s failed, and %s: %s\n",
                 describe(each.submitted_at).c_str(), why, message_of(each.error).c_str());
  }
}

} // namespace sycl::detail
