// Accessors for commands. They are trivially copyable, so a kernel pays nothing to pass one on.
#pragma once

#include <sycl/detail/memory/buffer_window.hpp>

namespace sycl {

namespace detail {

/// Lets `require` find the buffer for as long as it lives, and returns the number to find it by.
QUIESCE_API std::uint64_t register_buffer(const std::shared_ptr<buffer_state>& subject);

} // namespace detail

template <class T, int Dimensions, access_mode Mode, target Target, access::placeholder Placeholder>
class accessor
    : public detail::element_view<accessor<T, Dimensions, Mode, Target, Placeholder>,
                                  detail::accessed<T, Mode>, Dimensions,
                                  detail::accessed_element<T, Mode, addrspace_global>>,
      public detail::with_properties<accessor<T, Dimensions, Mode, Target, Placeholder>> {
  static_assert(!std::is_const_v<T> || Mode == access_mode::read,
                "an accessor to const elements has to be read-only");
  static_assert(Target < target::image, "Quiesce's SYCL has no images");

  using element = detail::accessed<T, Mode>;
  using view = detail::element_view<accessor, element, Dimensions,
                                    detail::accessed_element<T, Mode, addrspace_global>>;
  static constexpr int rank = Dimensions == 0 ? 1 : Dimensions;
  using extent = range<rank>;
  using start = id<rank>;
  using list = const property_list&;

public:
  template <access::decorated Decorated>
  using accessor_ptr = multi_ptr<element, detail::space_of(Target), Decorated>;

  accessor() noexcept { state_.mark = detail::accessor_mark::make(detail::accessor_mark::bound); }

  template <detail::buffer_for<T, rank> Buffer>
  accessor(Buffer& of, list given = {})
      : accessor(of, nullptr, detail::full_range<Dimensions>(of), {}, given) {}
  template <detail::buffer_for<T, rank> Buffer>
  accessor(Buffer& of, extent size, list given = {}) : accessor(of, nullptr, size, {}, given) {}
  template <detail::buffer_for<T, rank> Buffer>
  accessor(Buffer& of, extent size, start offset, list given = {})
      : accessor(of, nullptr, size, offset, given) {}
  template <detail::buffer_for<T, rank> Buffer>
  accessor(Buffer& of, handler& group, list given = {})
      : accessor(of, &group, detail::full_range<Dimensions>(of), {}, given) {}
  template <detail::buffer_for<T, rank> Buffer>
  accessor(Buffer& of, handler& group, extent size, list given = {})
      : accessor(of, &group, size, {}, given) {}
  template <detail::buffer_for<T, rank> Buffer>
  accessor(Buffer& of, handler& group, extent size, start offset, list given = {})
      : accessor(of, &group, size, offset, given) {}

  template <detail::buffer_for<T, rank> Buffer, detail::tag_for<Mode, Target> Tag>
  accessor(Buffer& of, Tag /*tag*/, list given = {}) : accessor(of, given) {}
  template <detail::buffer_for<T, rank> Buffer, detail::tag_for<Mode, Target> Tag>
  accessor(Buffer& of, extent size, Tag /*tag*/, list given = {}) : accessor(of, size, given) {}
  template <detail::buffer_for<T, rank> Buffer, detail::tag_for<Mode, Target> Tag>
  accessor(Buffer& of, extent size, start offset, Tag /*tag*/, list given = {})
      : accessor(of, size, offset, given) {}
  template <detail::buffer_for<T, rank> Buffer, detail::tag_for<Mode, Target> Tag>
  accessor(Buffer& of, handler& group, Tag /*tag*/, list given = {}) : accessor(of, group, given) {}
  template <detail::buffer_for<T, rank> Buffer, detail::tag_for<Mode, Target> Tag>
  accessor(Buffer& of, handler& group, extent size, Tag /*tag*/, list given = {})
      : accessor(of, group, size, given) {}
  template <detail::buffer_for<T, rank> Buffer, detail::tag_for<Mode, Target> Tag>
  accessor(Buffer& of, handler& group, extent size, start offset, Tag /*tag*/, list given = {})
      : accessor(of, group, size, offset, given) {}

  template <class U, access_mode From, access::placeholder Holder>
    requires detail::narrows_to<U, From, T, Mode>
  accessor(const accessor<U, Dimensions, From, Target, Holder>& other) noexcept
      : state_(detail::internals::state(other)) {}

  const accessor& operator=(const element& value) const
    requires(Dimensions == 0 && Mode != access_mode::read && Mode != access_mode::atomic)
  {
    *first() = value;
    return *this;
  }

  void swap(accessor& other) noexcept { std::swap(state_, other.state_); }
  bool is_placeholder() const noexcept {
    return state_.mark.is(detail::accessor_mark::placeholder);
  }
  start get_offset() const noexcept { return state_.offset; }

  /// These two give the start of the buffer, whatever the offset.
  auto get_pointer() const noexcept {
    if constexpr (Target == target::host_task) {
      return get_multi_ptr<access::decorated::no>().get();
    } else if constexpr (Target == target::constant_buffer) {
      return constant_ptr<T>(static_cast<T*>(state_.address()) - state_.skipped());
    } else {
      return get_multi_ptr<access::decorated::legacy>();
    }
  }
  template <access::decorated Decorated> accessor_ptr<Decorated> get_multi_ptr() const noexcept {
    return accessor_ptr<Decorated>(first() - state_.skipped());
  }

  friend bool operator==(const accessor& a, const accessor& b) noexcept {
    return a.state_.mark.serial == b.state_.mark.serial;
  }

private:
  friend struct detail::internals;
  friend class detail::with_properties<accessor>;
  friend view;

  template <class Buffer>
  accessor(Buffer& of, handler* group, extent size, start offset, list given)
      : state_(of.get_range(), size, offset, Mode, given) {
    using mark = detail::accessor_mark;
    const std::shared_ptr<detail::buffer_state>& target = detail::internals::state(of);
    state_.mark = mark::make(group ? mark::bound : mark::placeholder);
    state_.template place<T>(group ? detail::group_of(*group).require(target, state_.how)
                                   : detail::open_buffer(*target));
    if (!group) state_.buffer = detail::register_buffer(target) & (UINT64_MAX >> 8);
  }

  element* first() const noexcept { return static_cast<element*>(state_.address()); }
  extent block() const noexcept { return state_.block; }
  extent whole() const noexcept { return state_.whole; }
  detail::property_values properties() const noexcept { return state_.properties(); }

  detail::buffer_window<rank> state_;
};

template <class T, int Dimensions, class Allocator, class... Rest>
accessor(buffer<T, Dimensions, Allocator>&, Rest&&...)
    -> accessor<T, Dimensions, detail::deduce_access<T, Rest...>().mode,
                detail::deduce_access<T, Rest...>().where>;

} // namespace sycl

template <class T, int Dimensions, sycl::access_mode Mode, sycl::target Target,
          sycl::access::placeholder Placeholder>
struct std::hash<sycl::accessor<T, Dimensions, Mode, Target, Placeholder>>
    : sycl::detail::serial_hash<sycl::accessor<T, Dimensions, Mode, Target, Placeholder>> {};
