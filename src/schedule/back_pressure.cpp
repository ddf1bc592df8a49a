#include "schedule/back_pressure.hpp"

#include "runtime/core.hpp"

#include <chrono>
#include <thread>

namespace quiesce::detail {

bool back_pressure::apply(core& owner) noexcept {
  using namespace std::chrono_literals;
  constexpr auto patience = 100ms;

  std::uint64_t retired = 0;
  const auto backlog = [&] {
    retired = owner.workers.retired();
    const std::uint64_t submitted = owner.submitted.load();
    return submitted - std::min(submitted, retired);
  };
  const std::uint64_t before = backlog();
  const std::uint64_t threshold = std::min(threshold_.load(), std::max(limit_, before + limit_));
  threshold_ = before <= limit_ ? limit_ : threshold;
  if (before <= threshold || gave_way_at_ == retired + 1) return true;

  // Making room for a run of submissions at once saves sleeping for each.
  const std::uint64_t goal = threshold - (limit_ / 8);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const blocking_scope blocked;
  std::uint64_t now = before;
  for (auto nap = 50us; now > goal && std::chrono::steady_clock::now() < deadline;
       nap = std::min<std::chrono::microseconds>(2 * nap, 2ms)) {
    std::this_thread::sleep_for(nap);
    now = backlog();
  }
  if (now < before) return now <= threshold;
  threshold_ = now + limit_;
  gave_way_at_ = retired + 1;
  return true;
}

} // namespace quiesce::detail
