#include "sycl/item_ring.hpp"

#include <sycl/detail/kernel/launch.hpp>
#include <sycl/detail/kernel/stream.hpp>

#include <cstdio>
#include <map>
#include <sstream>

namespace sycl::detail {
namespace {

/// By work-item and stream. An entry also has the item's manipulators, and goes when the item ends.
using pending_text = std::map<std::pair<unsigned, std::uint64_t>, std::ostringstream>;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_text = false;

pending_text& own_text() {
  thread_local pending_text all;
  return all;
}

std::ostringstream& text_of(std::uint64_t stream) {
  has_text = true;
  const auto [entry, is_new] = own_text().try_emplace({running_item(), stream});
  if (is_new) entry->second.imbue(std::locale::classic());
  return entry->second;
}

void emit(std::ostringstream& text) {
  std::fwrite(text.view().data(), 1, text.view().size(), stdout);
  text.str({});
}

} // namespace

void flush_item_text() noexcept {
  if (!has_text) return;
  pending_text& all = own_text();
  const unsigned item = running_item();
  for (auto each = all.lower_bound({item, 0}); each != all.end() && each->first.first == item;) {
    emit(each->second);
    each = all.erase(each);
  }
  has_text = !all.empty();
}

void print(std::uint64_t stream, const char* text) { text_of(stream) << (text ? text : "(null)"); }
void print(std::uint64_t stream, char character) { text_of(stream) << character; }
void print(std::uint64_t stream, int value) { text_of(stream) << value; }
void print(std::uint64_t stream, long long value) { text_of(stream) << value; }
void print(std::uint64_t stream, unsigned long long value) { text_of(stream) << value; }
void print(std::uint64_t stream, double value) { text_of(stream) << value; }
void print(std::uint64_t stream, const void* address) { text_of(stream) << address; }
void print(std::uint64_t stream, stream_precision change) {
  text_of(stream).precision(change.digits);
}
void print(std::uint64_t stream, stream_width change) { text_of(stream).width(change.characters); }

void print(std::uint64_t stream, stream_manipulator change) {
  std::ostringstream& text = text_of(stream);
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

} // namespace sycl::detail
