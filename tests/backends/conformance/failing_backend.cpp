#include "backends/conformance/failing_backend.hpp"

#include "engine/api/backends.hpp"

#include <quiesce/error.hpp>

namespace quiesce::testing {
namespace {

using detail::backend;
using detail::device_event;

fault_plan* current_plan = nullptr;

class failing_backend final : public backend {
public:
  failing_backend(fault_plan& plan, std::unique_ptr<backend> real)
      : plan_(plan), real_(std::move(real)) {
    ++plan_.outstanding;
  }
  ~failing_backend() override { --plan_.outstanding; }

  std::size_t enter() override { return call("enter").enter(); }
  void* allocate(std::size_t bytes) override {
    return has_room() ? counted(call("allocate").allocate(bytes)) : nullptr;
  }
  void free(void* address) noexcept override {
    --plan_.outstanding;
    real_->free(address);
  }
  bool commit(void* first, std::size_t bytes) override {
    return has_room() && counted(call("commit").commit(first, bytes));
  }
  std::size_t largest_block() const noexcept override { return real_->largest_block(); }
  void decommit(void* first) noexcept override {
    --plan_.outstanding;
    real_->decommit(first);
  }
  bool pin(const void* first, std::size_t bytes) noexcept override {
    return real_->pin(first, bytes);
  }
  void unpin(const void* first) noexcept override { real_->unpin(first); }

  std::unique_ptr<device_event> copy(const detail::transfer& what) override {
    return std::make_unique<point>(*this, call("copy").copy(what));
  }
  void launch(const detail::launch_request& request) override { call("launch").launch(request); }
  std::unique_ptr<device_event> mark(std::size_t stream, bool timed) override {
    return std::make_unique<point>(*this, call("mark").mark(stream, timed));
  }
  void wait(std::size_t stream, device_event& other) override {
    call("wait").wait(stream, unwrap(other));
  }
  double seconds_between(device_event& start, device_event& end) override {
    return call("seconds_between").seconds_between(unwrap(start), unwrap(end));
  }
  void drain() noexcept override { real_->drain(); }

private:
  struct point final : device_event {
    point(failing_backend& device, std::unique_ptr<device_event> wrapped)
        : owner(device), real(std::move(wrapped)) {
      ++owner.plan_.outstanding;
    }
    ~point() override { --owner.plan_.outstanding; }
    bool reached() override {
      // Only the poll that succeeds is counted, so that the count does not depend on time.
      if (!real->reached()) return false;
      owner.call("reached");
      return true;
    }

    failing_backend& owner;
    std::unique_ptr<device_event> real;
  };

  static device_event& unwrap(device_event& wrapped) { return *static_cast<point&>(wrapped).real; }

  backend& call(const char* name) {
    if (plan_.how == fault_plan::manner::no_room) return *real_;
    const std::uint64_t number = ++plan_.calls;
    if (number == plan_.failing_call ||
        (number > plan_.failing_call && plan_.how == fault_plan::manner::from_then_on)) {
      throw device_error(std::string("injected fault in ") + name);
    }
    return *real_;
  }
  bool has_room() {
    return plan_.how != fault_plan::manner::no_room || ++plan_.calls != plan_.failing_call;
  }
  template <class Result> Result counted(Result taken) {
    if (taken) ++plan_.outstanding;
    return taken;
  }

  fault_plan& plan_;
  std::unique_ptr<backend> real_;
};

detail::chosen_device real_device() {
  return std::move(
      detail::choose_devices(detail::backend_families(), current_plan->real, "the fault plan")
          .devices.front());
}

[[maybe_unused]] const bool registered = [] {
  const auto find = []() -> std::vector<device_finding> {
    if (!current_plan) return {{"failing", device_kind::cpu, false, "there is no fault_plan"}};
    const device real = real_device().identity;
    return {{"failing:0", real.kind, true, real.description, real.memory}};
  };
  const auto make = [](int) -> std::unique_ptr<backend> {
    return std::make_unique<failing_backend>(*current_plan, real_device().implementation);
  };
  detail::register_family({"failing", find, make, false});
  return true;
}();

} // namespace

fault_plan::fault_plan(std::string real, std::uint64_t failing_call, manner how)
    : real(std::move(real)), failing_call(failing_call), how(how) {
  current_plan = this;
}
fault_plan::~fault_plan() { current_plan = nullptr; }

} // namespace quiesce::testing
