#include "frontends/sycl/stream.hpp"

#include "frontends/sycl/cpu/per_thread.hpp"
#include "frontends/sycl/cpu/work_item_fibers.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/queue.hpp"

#include <sycl/detail/launch/cpu.hpp>
#include <sycl/detail/queue/stream.hpp>

#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <sstream>

namespace sycl::detail {
namespace {

/// By work-item and stream. An entry also has the item's manipulators, and goes when the item ends.
using pending_text = std::map<std::pair<std::uint64_t, std::uint64_t>, std::ostringstream>;

/// A record of one character takes 24 bytes.
constexpr std::size_t log_bytes_per_character = 32;
constexpr std::size_t smallest_log = std::size_t{1} << 20;
constexpr std::size_t largest_log = std::size_t{256} << 20;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_text = false;

std::ostringstream& text_of(pending_text& all, std::uint64_t item, std::uint64_t stream) {
  const auto [entry, is_new] = all.try_emplace({item, stream});
  if (is_new) entry->second.imbue(std::locale::classic());
  return entry->second;
}

void emit(std::ostringstream& text) {
  std::fwrite(text.view().data(), 1, text.view().size(), stdout);
  text.str({});
}

void apply(std::ostringstream& text, stream_manipulator change) {
  switch (change) {
  case stream_manipulator::endl: text << '\n'; [[fallthrough]];
  case stream_manipulator::flush: emit(text); break;
  case stream_manipulator::dec: text << std::dec; break;
  case stream_manipulator::hex: text << std::hex; break;
  case stream_manipulator::oct: text << std::oct; break;
  case stream_manipulator::noshowbase: text << std::noshowbase; break;
  case stream_manipulator::showbase: text << std::showbase; break;
  case stream_manipulator::noshowpos: text << std::noshowpos; break;
  case stream_manipulator::showpos: text << std::showpos; break;
  case stream_manipulator::fixed: text << std::fixed; break;
  case stream_manipulator::scientific: text << std::scientific; break;
  case stream_manipulator::hexfloat: text << std::hexfloat; break;
  case stream_manipulator::defaultfloat: text << std::defaultfloat; break;
  }
}

template <class T> T as(const void* bytes) noexcept { return *static_cast<const T*>(bytes); }

void format(std::ostringstream& text, text_kind kind, const void* value, std::size_t bytes) {
  switch (kind) {
  case text_kind::characters:
    text << std::string_view(static_cast<const char*>(value), bytes);
    break;
  case text_kind::small_integer: text << as<int>(value); break;
  case text_kind::integer: text << as<long long>(value); break;
  case text_kind::natural: text << as<unsigned long long>(value); break;
  case text_kind::real: text << as<double>(value); break;
  case text_kind::address: text << as<const void*>(value); break;
  case text_kind::manipulator: apply(text, as<stream_manipulator>(value)); break;
  case text_kind::precision: text.precision(as<int>(value)); break;
  case text_kind::width: text.width(as<int>(value)); break;
  case text_kind::end: break;
  }
}

} // namespace

void add_text(std::uint64_t stream, text_kind kind, const void* value, std::size_t bytes) {
  pending_text& all = per_thread<pending_text>::get();
  has_text = true;
  format(text_of(all, running_item(), stream), kind, value, bytes);
}

void flush_item_text() noexcept {
  if (!has_text) return;
  pending_text& all = per_thread<pending_text>::get();
  const unsigned item = running_item();
  for (auto each = all.lower_bound({item, 0}); each != all.end() && each->first.first == item;) {
    emit(each->second);
    each = all.erase(each);
  }
  has_text = !all.empty();
}

text_log* open_stream(command_group& group, std::size_t total_size) {
  group.has_streams = true;
  gpu_device* const gpu = group.queue.gpu;
  if (!gpu) return nullptr;
  const std::size_t capacity = std::clamp(
      std::min(total_size, largest_log) * log_bytes_per_character, smallest_log, largest_log);
  const std::size_t bytes = sizeof(text_log) + capacity + sizeof(text_record);
  // Not every OpenCL device has atomics on host memory.
  const usm::alloc kind = gpu->is_cuda() ? usm::alloc::host : usm::alloc::shared;
  if (!gpu->is_cuda() && !group.queue.target.has(aspect::usm_shared_allocations))
    group.refuse(errc::feature_not_supported, "has a stream, which needs a device with shared USM");
  quiesce::allocation memory = translated([&] { return gpu->allocate(bytes, kind); });
  if (!memory.data())
    group.refuse(errc::memory_allocation, "has a stream for which there is no memory");
  auto* const made = ::new (memory.data()) text_log{0, capacity};
  const std::shared_ptr<text_log> log(made, [gpu, memory = std::move(memory)](text_log*) mutable {
    gpu->release(std::move(memory));
  });
  return group.logs.emplace_back(log).get();
}

void print_log(text_log& log, quiesce::location submitted_at) noexcept {
  pending_text all;
  for (std::uint64_t at = 0; at < log.used && log.at(at)->kind != text_kind::end;) {
    const text_record* const record = log.at(at);
    // A kernel that faulted may have left anything.
    if (record->size() > log.capacity - at) break;
    format(text_of(all, record->item, 0), record->kind, record + 1, record->bytes);
    at += record->size();
  }
  for (auto& [item, text] : all) emit(text);
  std::fflush(stdout);
  if (log.used > log.capacity) {
    fmt::print(stderr,
               "quiesce: text is missing from the stream of the command group at {}, which needed "
               "{} times its room\n",
               describe(submitted_at), (log.used / log.capacity) + 1);
  }
}

} // namespace sycl::detail
