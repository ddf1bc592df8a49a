// The program's own access to a buffer: a shared view, which holds later commands back.
#pragma once

#include <sycl/detail/memory/buffer_window.hpp>

#include <quiesce/host_view.hpp>

namespace sycl {

namespace detail {

/// Keeps a buffer, and the view of it, for as long as a copy lives.
class host_view_holder {
public:
  host_view_holder() = default;
  QUIESCE_API host_view_holder(std::shared_ptr<buffer_state> target, use_kind how, location where);
  host_view_holder(const host_view_holder&) = default;
  host_view_holder(host_view_holder&&) = default;
  /// The old view has to go before the old buffer, whose destructor may wait for it.
  host_view_holder& operator=(host_view_holder other) noexcept {
    std::swap(target_, other.target_);
    std::swap(reading_, other.reading_);
    std::swap(writing_, other.writing_);
    return *this;
  }
  ~host_view_holder() = default;

private:
  std::shared_ptr<buffer_state> target_;
  quiesce::shared_view<std::span<const std::byte>> reading_;
  quiesce::shared_view<std::span<std::byte>> writing_;
};

template <int Rank> struct host_window : buffer_window<Rank> {
  using buffer_window<Rank>::buffer_window;
  host_view_holder hold;
};

} // namespace detail

template <class T, int Dimensions, access_mode Mode>
class host_accessor : public detail::element_view<host_accessor<T, Dimensions, Mode>,
                                                  detail::accessed<T, Mode>, Dimensions>,
                      public detail::with_properties<host_accessor<T, Dimensions, Mode>> {
  static_assert(!std::is_const_v<T> || Mode == access_mode::read,
                "an accessor to const elements has to be read-only");

  using element = detail::accessed<T, Mode>;
  static constexpr int rank = Dimensions == 0 ? 1 : Dimensions;
  using extent = range<rank>;
  using start = id<rank>;
  using list = const property_list&;
  using location = detail::location;

public:
  host_accessor() noexcept { state_.mark.serial = detail::next_serial(); }

  template <detail::buffer_for<T, rank> Buffer>
  host_accessor(Buffer& of, list given = {}, location where = location::current())
      : host_accessor(of, detail::full_range<Dimensions>(of), start(), given, where) {}
  template <detail::buffer_for<T, rank> Buffer>
  host_accessor(Buffer& of, extent size, list given = {}, location where = location::current())
      : host_accessor(of, size, start(), given, where) {}
  template <detail::buffer_for<T, rank> Buffer>
  host_accessor(Buffer& of, extent size, start offset, list given = {},
                location where = location::current())
      : state_(of.get_range(), size, offset, Mode, given) {
    state_.mark.serial = detail::next_serial();
    state_.hold = detail::host_view_holder(detail::internals::state(of), state_.how, where);
    state_.template place<T>(detail::open_buffer(*detail::internals::state(of)));
  }

  template <detail::buffer_for<T, rank> Buffer>
  host_accessor(Buffer& of, mode_tag_t<Mode> /*tag*/, list given = {},
                location where = location::current())
      : host_accessor(of, given, where) {}
  template <detail::buffer_for<T, rank> Buffer>
  host_accessor(Buffer& of, extent size, mode_tag_t<Mode> /*tag*/, list given = {},
                location where = location::current())
      : host_accessor(of, size, given, where) {}
  template <detail::buffer_for<T, rank> Buffer>
  host_accessor(Buffer& of, extent size, start offset, mode_tag_t<Mode> /*tag*/, list given = {},
                location where = location::current())
      : host_accessor(of, size, offset, given, where) {}

  template <class U, access_mode From>
    requires detail::narrows_to<U, From, T, Mode>
  host_accessor(const host_accessor<U, Dimensions, From>& other) noexcept
      : state_(detail::internals::state(other)) {}

  const host_accessor& operator=(const element& value) const
    requires(Dimensions == 0 && Mode != access_mode::read)
  {
    *first() = value;
    return *this;
  }

  void swap(host_accessor& other) noexcept { std::swap(state_, other.state_); }
  bool is_placeholder() const noexcept { return false; }
  start get_offset() const noexcept { return state_.offset; }
  /// The start of the buffer, whatever the offset.
  element* get_pointer() const noexcept { return first() - state_.skipped(); }

  friend bool operator==(const host_accessor& a, const host_accessor& b) noexcept {
    return a.state_.mark.serial == b.state_.mark.serial;
  }

private:
  friend struct detail::internals;
  friend class detail::with_properties<host_accessor>;
  friend class detail::element_view<host_accessor, element, Dimensions>;

  element* first() const noexcept { return static_cast<element*>(state_.first); }
  extent block() const noexcept { return state_.block; }
  extent whole() const noexcept { return state_.whole; }
  detail::property_values properties() const noexcept { return state_.properties(); }

  detail::host_window<rank> state_;
};

template <class T, int Dimensions, class Allocator, class... Rest>
host_accessor(buffer<T, Dimensions, Allocator>&, Rest&&...)
    -> host_accessor<T, Dimensions, detail::deduce_access<T, Rest...>().mode>;

/// Its spelling from before SYCL 2020.
template <class T, int Dimensions, access_mode Mode, access::placeholder Placeholder>
class accessor<T, Dimensions, Mode, target::host_buffer, Placeholder>
    : public host_accessor<T, Dimensions, Mode> {
public:
  using host_accessor<T, Dimensions, Mode>::host_accessor;
  using host_accessor<T, Dimensions, Mode>::operator=;
};

} // namespace sycl

template <class T, int Dimensions, sycl::access_mode Mode>
struct std::hash<sycl::host_accessor<T, Dimensions, Mode>>
    : sycl::detail::serial_hash<sycl::host_accessor<T, Dimensions, Mode>> {};
template <class T, int Dimensions, sycl::access_mode Mode, sycl::access::placeholder Placeholder>
struct std::hash<sycl::accessor<T, Dimensions, Mode, sycl::target::host_buffer, Placeholder>>
    : std::hash<sycl::host_accessor<T, Dimensions, Mode>> {};
