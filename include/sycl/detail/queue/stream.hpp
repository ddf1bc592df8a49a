// Text from kernels. A stream owns nothing. Each work-item's text waits on the thread that runs it,
// or in the command's log on a GPU, and goes to standard output in one piece.
#pragma once

#include <sycl/detail/common/property.hpp>
#include <sycl/detail/gpu/text_log.hpp>
#include <sycl/detail/kernel/functional.hpp>
#include <sycl/detail/kernel/nd_item.hpp>
#include <sycl/detail/runtime/command.hpp>

namespace sycl {

enum class stream_manipulator {
  flush,
  dec,
  hex,
  oct,
  noshowbase,
  showbase,
  noshowpos,
  showpos,
  endl,
  fixed,
  scientific,
  hexfloat,
  defaultfloat
};

inline constexpr auto flush = stream_manipulator::flush;
inline constexpr auto dec = stream_manipulator::dec;
inline constexpr auto hex = stream_manipulator::hex;
inline constexpr auto oct = stream_manipulator::oct;
inline constexpr auto noshowbase = stream_manipulator::noshowbase;
inline constexpr auto showbase = stream_manipulator::showbase;
inline constexpr auto noshowpos = stream_manipulator::noshowpos;
inline constexpr auto showpos = stream_manipulator::showpos;
inline constexpr auto endl = stream_manipulator::endl;
inline constexpr auto fixed = stream_manipulator::fixed;
inline constexpr auto scientific = stream_manipulator::scientific;
inline constexpr auto hexfloat = stream_manipulator::hexfloat;
inline constexpr auto defaultfloat = stream_manipulator::defaultfloat;

namespace detail {

struct stream_precision {
  int digits;
};
struct stream_width {
  int characters;
};

/// The log for a stream of that total size, which the command owns. Null unless it is for a GPU.
QUIESCE_API text_log* open_stream(command_group& group, std::size_t total_size);
QUIESCE_API void add_text(std::uint64_t stream, text_kind kind, const void* value,
                          std::size_t bytes);

struct text_sink {
  std::uint64_t serial;
  text_log* log;

  void add(text_kind kind, const void* value, std::size_t bytes) const {
#ifdef __SYCL_DEVICE_ONLY__
    const text_record head{gpu::thread_in_grid(), kind, static_cast<std::uint32_t>(bytes)};
    const std::uint64_t offset = atomics::fetch<atomic_change::add, std::uint64_t>(
        &log->used, head.size(), memory_order::relaxed, memory_scope::device);
    if (offset + head.size() <= log->capacity) {
      *log->at(offset) = head;
      std::memcpy(log->at(offset) + 1, value, bytes);
    } else if (offset <= log->capacity) {
      log->at(offset)->kind = text_kind::end;
    }
#else
    add_text(serial, kind, value, bytes);
#endif
  }
  template <class T> void add(text_kind kind, T value) const {
    add(kind, static_cast<const void*>(&value), sizeof(T)); // NOLINT(bugprone-sizeof-expression)
  }

  void print(const char* text) const {
    if (!text) text = "(null)";
    add(text_kind::characters, text, std::strlen(text));
  }
  void print(char character) const { add(text_kind::characters, character); }
  void print(int value) const { add(text_kind::small_integer, value); }
  void print(long long value) const { add(text_kind::integer, value); }
  void print(unsigned long long value) const { add(text_kind::natural, value); }
  void print(double value) const { add(text_kind::real, value); }
  void print(const void* address) const { add(text_kind::address, address); }
  void print(stream_manipulator change) const { add(text_kind::manipulator, change); }
  void print(stream_precision change) const { add(text_kind::precision, change.digits); }
  void print(stream_width change) const { add(text_kind::width, change.characters); }
};

} // namespace detail

inline detail::stream_precision setprecision(int digits) noexcept { return {digits}; }
inline detail::stream_width setw(int characters) noexcept { return {characters}; }

class stream : public detail::with_properties<stream> {
public:
  /// On the CPU the sizes are only reported back.
  stream(std::size_t total_size, std::size_t item_size, handler& group,
         const property_list& /*given*/ = {})
      : state_(detail::next_serial()),
        log_(detail::open_stream(detail::group_of(group), total_size)), total_size_(total_size),
        item_size_(item_size) {}

  std::size_t size() const noexcept { return total_size_; }
  std::size_t get_size() const noexcept { return total_size_; }
  std::size_t get_work_item_buffer_size() const noexcept { return item_size_; }
  std::size_t get_max_statement_size() const noexcept { return item_size_; }

  template <class T> friend const stream& operator<<(const stream& out, const T& value) {
    out.put(value);
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): as the specification has it.
    return out;
  }
  friend bool operator==(const stream& a, const stream& b) noexcept { return a.state_ == b.state_; }

private:
  friend struct detail::internals;
  friend class detail::with_properties<stream>;

  detail::text_sink sink() const noexcept { return {state_, log_}; }
  template <class... Parts> void put_all(const Parts&... parts) const { (put(parts), ...); }
  template <class List> void put_list(const List& values, int count) const {
    put('{');
    for (int i = 0; i < count; ++i) put_all(i == 0 ? "" : ", ", values[i]);
    put('}');
  }

  template <class T> void put(const T& value) const {
    if constexpr (std::is_same_v<T, char> || std::is_same_v<T, signed char> ||
                  std::is_same_v<T, unsigned char>) {
      sink().print(static_cast<char>(value));
    } else if constexpr (std::is_same_v<T, bool>) {
      sink().print(value ? "true" : "false");
    } else if constexpr (std::is_unsigned_v<T>) {
      sink().print(static_cast<unsigned long long>(value));
    } else if constexpr (std::is_integral_v<T> && sizeof(T) > sizeof(int)) {
      sink().print(static_cast<long long>(value));
    } else if constexpr (detail::real_number<T>) {
      sink().print(static_cast<double>(value));
    } else if constexpr (detail::has_lanes<T>) {
      constexpr bool bytes = sizeof(typename T::value_type) == 1;
      for (int i = 0; i < static_cast<int>(T::size()); ++i) {
        put_all(i == 0 ? "" : ", ",
                static_cast<std::conditional_t<bytes, int, typename T::value_type>>(value[i]));
      }
    } else {
      sink().print(value);
    }
  }
  template <class T, addrspace Space, access::decorated How>
  void put(const multi_ptr<T, Space, How>& pointer) const {
    put(static_cast<const void*>(pointer.get()));
  }
  template <int N> void put(const id<N>& at) const { put_list(at, N); }
  template <int N> void put(const range<N>& extent) const { put_list(extent, N); }
  template <int N> void put(const nd_range<N>& all) const {
    put_all("nd_range(global ", all.get_global_range(), ", local ", all.get_local_range(), ")");
  }
  template <int N, bool WithOffset> void put(const item<N, WithOffset>& one) const {
    put_all("item(", one.get_id(), " of ", one.get_range(), ")");
  }
  template <int N> void put(const h_item<N>& one) const {
    put_all("h_item(global ", one.get_global_id(), ", local ", one.get_local_id(), ")");
  }
  template <int N> void put(const nd_item<N>& one) const {
    put_all("nd_item(global ", one.get_global_id(), ", local ", one.get_local_id(), ")");
  }
  template <int N> void put(const group<N>& one) const {
    put_all("group(", one.get_group_id(), " of ", one.get_group_range(), ")");
  }
  void put(const sub_group& one) const {
    put_all("sub_group(", one.get_group_id(), " of ", one.get_group_range(), ")");
  }
  static detail::property_values properties() noexcept { return {}; }

  std::uint64_t state_;
  detail::text_log* log_;
  std::size_t total_size_;
  std::size_t item_size_;
};

} // namespace sycl

template <> struct std::hash<sycl::stream> : sycl::detail::state_hash<sycl::stream> {};
