// Submits the tasks of C programs, and calls their bodies.
#include "base/containers/small_vector.hpp"
#include "frontends/c/objects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace quiesce::c {
namespace {

constexpr std::size_t usual_accesses = 8;

/// Of the CUDA body that this thread is in.
constinit thread_local cuda::context* current_gpu = nullptr;

/// The three ways in which a closure has its task's value.
struct pointed_value {
  explicit pointed_value(const qs_task& task) noexcept : pointer(task.value) {}
  const void* get() const noexcept { return pointer; }

  const void* pointer;
};

struct small_value {
  explicit small_value(const qs_task& task) noexcept {
    std::memcpy(bytes.data(), task.value, task.value_size);
  }
  const void* get() const noexcept { return bytes.data(); }

  alignas(std::max_align_t) std::array<std::byte, 32> bytes;
};

struct large_value {
  explicit large_value(const qs_task& task)
      : units(new std::max_align_t[(task.value_size / sizeof(std::max_align_t)) + 1]) {
    std::memcpy(units.get(), task.value, task.value_size);
  }
  const void* get() const noexcept { return units.get(); }

  std::shared_ptr<std::max_align_t[]> units;
};

template <class... T> qs_type type_among(const untyped_view& view) noexcept {
  qs_type found = QS_BYTE;
  static_cast<void>(((view.holds<T>() && (found = type_of<T>, true)) || ...));
  return found;
}

template <class Arguments, class Call>
void call_with_views(const Arguments& given, location where, const Call& call) {
  detail::small_vector<qs_view, usual_accesses> views;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const untyped_view each = given.untyped(i);
    views.push_back({each.first, each.rows, each.columns, each.ld,
                     type_among<double, float, std::int32_t, std::int64_t, std::complex<double>,
                                std::complex<float>>(each)});
  }
  call_back("the task", where, [&] { return call(views.data()); });
}

template <class Value> struct cpu_body {
  void operator()(arguments given) const {
    call_with_views(given, where,
                    [this](const qs_view* views) { return body(views, value.get()); });
  }

  qs_cpu_body* body;
  location where;
  Value value;
};

template <class Value> struct cuda_body {
  void operator()(cuda::context& gpu, cuda::arguments given) const {
    const auto leave = [outer = std::exchange(current_gpu, &gpu)](void*) { current_gpu = outer; };
    const std::unique_ptr<void, decltype(leave)> entered(&gpu, leave);
    call_with_views(given, where,
                    [&](const qs_view* views) { return body(views, value.get(), gpu.stream()); });
  }

  qs_cuda_body* body;
  location where;
  Value value;
};

template <class Value, class Builder>
event submit_with(Builder& builder, const qs_task& task, location where) {
  const Value value(task);
  const cpu_body<Value> on_cpu{task.cpu, where, value};
  if (!task.cuda) return builder.cpu(on_cpu).submit(where);
  const cuda_body<Value> on_gpu{task.cuda, where, value};
  return task.cpu ? builder.cpu(on_cpu).cuda(on_gpu).submit(where)
                  : builder.cuda(on_gpu).submit(where);
}

template <class Builder> void pin(Builder& builder, const runtime& rt, std::string_view name) {
  if (name == "cpu" || name == "cuda") {
    builder.on(name == "cpu" ? device_kind::cpu : device_kind::cuda);
    return;
  }
  const auto found = std::ranges::find(rt.devices(), name, &device::name);
  if (found == rt.devices().end())
    throw usage_error(fmt::format("a task is pinned to {}, which the runtime does not have", name));
  builder.on(*found);
}

template <class Builder> void apply_flags(Builder& builder, const qs_task& task) {
  if (task.flags >= 2 * QS_ON_RANK) throw usage_error("a task has flags that mean nothing");
  if ((task.flags & QS_ALWAYS) != 0) builder.always();
  if ((task.flags & QS_BRIEF) != 0) builder.brief();
  if ((task.flags & QS_BRIEF_LAUNCH) != 0) builder.brief_launch();
  if ((task.flags & QS_REPEATABLE) != 0) builder.repeatable();
  if ((task.flags & QS_UNNESTED) != 0) builder.unnested();
  if ((task.flags & QS_ON_RANK) != 0) builder.on(rank(task.rank));
}

template <class T> std::span<T> list_of(T* first, std::size_t count, const char* name) {
  return {count == 0 ? first : &required(first, name), count};
}

event submit_task(runtime& rt, const qs_task& task, location where) {
  if (!task.cpu && !task.cuda) throw usage_error("a task needs a body for the CPU or for CUDA");
  if (task.value_size > 0 && !task.value) refuse_null("a task's value");
  if (task.rank != 0 && (task.flags & QS_ON_RANK) == 0)
    throw usage_error("a task names a rank, but lacks the flag QS_ON_RANK");
  detail::small_vector<untyped_access, usual_accesses> accesses;
  for (const qs_access& each : list_of(task.accesses, task.access_count, "the list of accesses"))
    accesses.push_back(object_of(each.data).access(each.mode));

  auto builder = rt.task(access_span({accesses.data(), accesses.size()}));
  builder.priority(task.priority).flops(task.flops);
  if (task.name) builder.name(task.name);
  if (task.group) builder.in(object_of(task.group));
  if (task.device) pin(builder, rt, task.device);
  if (task.flags != 0) apply_flags(builder, task);
  for (qs_event* const each : list_of(task.after, task.after_count, "the list of events"))
    builder.after(object_of(each));
  event submitted = task.value_size == 0 ? submit_with<pointed_value>(builder, task, where)
                    : task.value_size <= sizeof(small_value)
                        ? submit_with<small_value>(builder, task, where)
                        : submit_with<large_value>(builder, task, where);
  if (task.cpu) keep_loaded(rt, reinterpret_cast<const void*>(task.cpu), submitted);
  if (task.cuda) keep_loaded(rt, reinterpret_cast<const void*>(task.cuda), submitted);
  return submitted;
}

cuda::context& gpu_of_body() {
  if (!current_gpu) throw usage_error("only a CUDA body has a handle of cuBLAS or cuSOLVER");
  return *current_gpu;
}

} // namespace
} // namespace quiesce::c

using namespace quiesce::c;

qs_status qs_submit_at(QS_WHERE, qs_runtime* runtime, const qs_task* task, qs_event** done) {
  return guarded([&] {
    hand_out_if_wanted(
        done, submit_task(object_of(runtime), required(task, "the task"), place_of(file, line)));
  });
}

qs_status qs_cublas(cublasContext** handle) {
  return guarded([&] { required(handle, "the place for the handle") = gpu_of_body().cublas(); });
}

qs_status qs_cusolver(cusolverDnContext** handle) {
  return guarded([&] { required(handle, "the place for the handle") = gpu_of_body().cusolver(); });
}
