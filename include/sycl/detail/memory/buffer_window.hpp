// What an accessor to a buffer holds, on a device or on the host. It is plain bytes.
#pragma once

#include <sycl/detail/memory/buffer.hpp>
#include <sycl/detail/memory/element_view.hpp>

#ifdef __SPIRV__
#include <sycl/detail/spirv/markers.hpp>
#endif

namespace sycl::detail {

template <int Rank> struct buffer_window {
  /// The first element of the block.
  void* first = nullptr;
  accessor_mark mark;
  range<Rank> block;
  range<Rank> whole;
  id<Rank> offset;
  /// For a placeholder, the number by which `require` finds its buffer.
  std::uint64_t buffer : 56 = 0;
  use_kind how : 7 = use_kind::read;
  bool no_init : 1 = false;

  buffer_window() = default;
  /// All but the memory and the mark.
  buffer_window(range<Rank> all, range<Rank> size, id<Rank> start, access_mode mode,
                const property_list& list)
      : block(size), whole(all), offset(start),
        no_init(internals::state(list).has(property_kind::no_init)) {
    if (!fits_in(all, size, start))
      fail(errc::invalid, "an accessor's range and offset reach past the end of its buffer");
    if (mode == access_mode::read && no_init)
      fail(errc::invalid, "a read-only accessor cannot have the property no_init");
    const bool discards =
        no_init || mode == access_mode::discard_write || mode == access_mode::discard_read_write;
    how = mode == access_mode::read ? use_kind::read
          : discards && size == all ? use_kind::overwrite
                                    : use_kind::update;
  }

  /// For a kernel, or for the host.
  void* address() const noexcept {
#ifdef __SPIRV__
    return spirv::in_buffer(first);
#else
    return first;
#endif
  }
  std::size_t skipped() const noexcept { return block.size() == 0 ? 0 : linear(offset, whole); }
  template <class T> void place(void* memory) noexcept {
    first = static_cast<char*>(memory) + (skipped() * sizeof(T));
  }
  property_values properties() const noexcept {
    return {no_init ? 1U << static_cast<unsigned>(property_kind::no_init) : 0U, nullptr, {}, {}};
  }
};

/// A buffer that an accessor of `T` can be made from.
template <class Buffer, class T, int Rank>
concept buffer_for = owner_kind<Buffer> == property_owner::buffer &&
                     std::is_same_v<decltype(std::declval<Buffer>().get_range()), range<Rank>> &&
                     (std::is_same_v<typename Buffer::value_type, T> ||
                      std::is_same_v<const typename Buffer::value_type, T>);

/// What an accessor without a range covers.
template <int Dimensions, class Buffer> auto full_range(const Buffer& of) noexcept {
  if constexpr (Dimensions == 0) {
    return range<1>(of.size() == 0 ? 0 : 1);
  } else {
    return of.get_range();
  }
}

template <class Tag, access_mode Mode, target Target>
concept tag_for =
    std::is_same_v<Tag, mode_tag_t<Mode>> || std::is_same_v<Tag, mode_target_tag_t<Mode, Target>>;

struct deduced_access {
  access_mode mode;
  target where = target::device;

  template <class Other> constexpr void apply(const Other* /*argument*/) noexcept {}
  template <access_mode Mode> constexpr void apply(const mode_tag_t<Mode>* /*tag*/) noexcept {
    mode = Mode;
  }
  template <access_mode Mode, target Target>
  constexpr void apply(const mode_target_tag_t<Mode, Target>* /*tag*/) noexcept {
    mode = Mode;
    where = Target;
  }
};

/// The mode and target that a constructor's arguments ask for.
template <class T, class... Arguments> constexpr deduced_access deduce_access() noexcept {
  deduced_access result{default_mode<T>};
  (result.apply(static_cast<const std::remove_cvref_t<Arguments>*>(nullptr)), ...);
  return result;
}

} // namespace sycl::detail
