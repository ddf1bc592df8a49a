// Buffers. Each is a loan to the runtime, of the program's memory or of the allocator's.
#pragma once

#include <sycl/detail/memory/buffer_allocator.hpp>
#include <sycl/detail/memory/buffer_properties.hpp>
#include <sycl/detail/runtime/command.hpp>

#include <iterator>

namespace sycl {

namespace detail {

struct buffer_source {
  /// `SIZE_MAX` if the size overflows.
  std::size_t bytes;
  std::size_t alignment;
  /// The initial contents, or null.
  const void* host;
  /// Whether `host` is the final destination, and whether the elements are const.
  bool returns;
  bool read_only;
  /// Keeps `host` alive.
  std::shared_ptr<const void> keep_alive;
  std::function<std::shared_ptr<void>()> allocate;
};

/// Gets the final contents.
using final_copy = std::function<void(const void* contents)>;

QUIESCE_API std::shared_ptr<buffer_state> make_buffer(buffer_source source,
                                                      const property_list& list, location where);
QUIESCE_API std::shared_ptr<buffer_state> make_sub_buffer(const std::shared_ptr<buffer_state>& of,
                                                          std::size_t offset, std::size_t bytes,
                                                          location where);
/// The buffer's memory, which is there from the first call on.
QUIESCE_API void* open_buffer(buffer_state& subject);
QUIESCE_API const property_values& properties_of(const buffer_state& subject) noexcept;
QUIESCE_API bool has_parent(const buffer_state& subject) noexcept;
QUIESCE_API void set_final_copy(buffer_state& subject, final_copy copy);
QUIESCE_API void set_write_back(buffer_state& subject, bool wanted);

template <int Dimensions>
bool fits_in(const range<Dimensions>& whole, const range<Dimensions>& part,
             const id<Dimensions>& offset) noexcept {
  for (int d = 0; d < Dimensions; ++d) {
    if (part[d] > whole[d] || offset[d] > whole[d] - part[d]) return false;
  }
  return true;
}

template <class Container, class T>
concept container_of = requires(Container& all) {
  { std::data(all) } -> std::convertible_to<const T*>;
  std::size(all);
};

template <class Iterator>
concept input_iterator = requires { typename std::iterator_traits<Iterator>::iterator_category; };

} // namespace detail

template <class T, int Dimensions = 1, class Allocator = buffer_allocator<std::remove_const_t<T>>>
class buffer : public detail::with_properties<buffer<T, Dimensions, Allocator>> {
  using element = std::remove_const_t<T>;
  using extent = range<Dimensions>;
  using location = detail::location;
  template <class U, int N>
  using rebound = buffer<
      U, N,
      typename std::allocator_traits<Allocator>::template rebind_alloc<std::remove_const_t<U>>>;

public:
  using value_type = T;
  using reference = T&;
  using const_reference = const T&;
  using allocator_type = Allocator;

  buffer(const extent& size, Allocator allocator, const property_list& list = {},
         location where = location::current())
      : buffer(origin{}, size, std::move(allocator), list, where) {}
  buffer(const extent& size, const property_list& list = {}, location where = location::current())
      : buffer(origin{}, size, Allocator(), list, where) {}

  buffer(element* host, const extent& size, Allocator allocator, const property_list& list = {},
         location where = location::current())
      : buffer(origin{host, true, {}}, size, std::move(allocator), list, where) {}
  buffer(element* host, const extent& size, const property_list& list = {},
         location where = location::current())
      : buffer(host, size, Allocator(), list, where) {}
  template <std::same_as<element> U = element>
  buffer(const U* host, const extent& size, Allocator allocator, const property_list& list = {},
         location where = location::current())
      : buffer(origin{host, false, {}}, size, std::move(allocator), list, where) {}
  template <std::same_as<element> U = element>
  buffer(const U* host, const extent& size, const property_list& list = {},
         location where = location::current())
      : buffer(host, size, Allocator(), list, where) {}

  template <detail::container_of<T> Container>
    requires(Dimensions == 1)
  buffer(Container& all, Allocator allocator, const property_list& list = {},
         location where = location::current())
      : buffer(std::data(all), extent(std::size(all)), std::move(allocator), list, where) {}
  template <detail::container_of<T> Container>
    requires(Dimensions == 1)
  buffer(Container& all, const property_list& list = {}, location where = location::current())
      : buffer(all, Allocator(), list, where) {}

  buffer(const std::shared_ptr<T>& host, const extent& size, Allocator allocator,
         const property_list& list = {}, location where = location::current())
      : buffer(origin{host.get(), true, host}, size, std::move(allocator), list, where) {}
  buffer(const std::shared_ptr<T>& host, const extent& size, const property_list& list = {},
         location where = location::current())
      : buffer(host, size, Allocator(), list, where) {}
  buffer(const std::shared_ptr<T[]>& host, const extent& size, Allocator allocator,
         const property_list& list = {}, location where = location::current())
      : buffer(origin{host.get(), true, host}, size, std::move(allocator), list, where) {}
  buffer(const std::shared_ptr<T[]>& host, const extent& size, const property_list& list = {},
         location where = location::current())
      : buffer(host, size, Allocator(), list, where) {}

  // NOLINTBEGIN(performance-unnecessary-value-param): by value, an array decays to its pointer.
  template <detail::input_iterator Iterator>
    requires(Dimensions == 1)
  buffer(Iterator first, Iterator last, Allocator allocator, const property_list& list = {},
         location where = location::current())
      : allocator_(std::move(allocator)) {
    if constexpr (std::is_base_of_v<std::forward_iterator_tag,
                                    typename std::iterator_traits<Iterator>::iterator_category>) {
      range_ = static_cast<std::size_t>(std::distance(first, last));
      state_ = detail::make_buffer(source_for({}), list, where);
      std::uninitialized_copy(first, last, static_cast<element*>(detail::open_buffer(*state_)));
    } else {
      const std::vector<element> all(std::move(first), std::move(last));
      *this = buffer(all.begin(), all.end(), allocator_, list, where);
    }
  }
  template <detail::input_iterator Iterator>
    requires(Dimensions == 1)
  buffer(Iterator first, Iterator last, const property_list& list = {},
         location where = location::current())
      : buffer(std::move(first), std::move(last), Allocator(), list, where) {}
  // NOLINTEND(performance-unnecessary-value-param)

  buffer(buffer& whole, const id<Dimensions>& offset, const extent& size,
         location where = location::current())
      : range_(size), allocator_(whole.allocator_) {
    if (!detail::fits_in(whole.range_, size, offset))
      detail::fail(errc::invalid, "a sub-buffer reaches past the end of its buffer");
    for (int d = 1, rows = size[0] > 1; d < Dimensions; rows |= size[d++] > 1) {
      if (rows && size[d] != whole.range_[d])
        detail::fail(errc::invalid, "a sub-buffer has to be a contiguous piece of its buffer");
    }
    state_ = detail::make_sub_buffer(whole.state_, detail::linear(offset, whole.range_) * sizeof(T),
                                     byte_size(), where);
  }

  extent get_range() const noexcept { return range_; }
  std::size_t size() const noexcept { return range_.size(); }
  std::size_t byte_size() const noexcept { return size() * sizeof(T); }
  std::size_t get_count() const noexcept { return size(); }
  std::size_t get_size() const noexcept { return byte_size(); }
  Allocator get_allocator() const { return allocator_; }
  bool is_sub_buffer() const noexcept { return detail::has_parent(*state_); }

  template <access_mode Mode = detail::default_mode<T>, target Target = target::device>
  accessor<T, Dimensions, Mode, Target> get_access(handler& group) {
    return {*this, group};
  }
  template <access_mode Mode = detail::default_mode<T>, target Target = target::device>
  accessor<T, Dimensions, Mode, Target> get_access(handler& group, extent size,
                                                   id<Dimensions> offset = {}) {
    return {*this, group, size, offset};
  }
  template <access_mode Mode>
  accessor<T, Dimensions, Mode, target::host_buffer>
  get_access(location where = location::current()) {
    return {*this, property_list(), where};
  }
  template <access_mode Mode>
  accessor<T, Dimensions, Mode, target::host_buffer>
  get_access(extent size, id<Dimensions> offset = {}, location where = location::current()) {
    return {*this, size, offset, property_list(), where};
  }
  template <class... Arguments> auto get_access(Arguments&&... arguments) {
    return accessor{*this, std::forward<Arguments>(arguments)...};
  }

  // One for each number of arguments, so that the caller's line can come last.
  template <class = void> auto get_host_access(location where = location::current()) {
    return host_access(where);
  }
  auto get_host_access(auto&& a, location where = location::current()) {
    return host_access(where, a);
  }
  auto get_host_access(auto&& a, auto&& b, location where = location::current()) {
    return host_access(where, a, b);
  }
  auto get_host_access(auto&& a, auto&& b, auto&& c, location where = location::current()) {
    return host_access(where, a, b, c);
  }
  auto get_host_access(auto&& a, auto&& b, auto&& c, auto&& d,
                       location where = location::current()) {
    return host_access(where, a, b, c, d);
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): an array has to decay.
  template <class Destination = std::nullptr_t> void set_final_data(Destination to = nullptr) {
    if constexpr (std::is_null_pointer_v<Destination>) {
      detail::set_final_copy(*state_, {});
    } else if constexpr (requires { typename Destination::weak_type; }) {
      set_final_data(typename Destination::weak_type(to));
    } else {
      if constexpr (std::is_pointer_v<Destination>) {
        if (!to) return set_final_data();
      }
      detail::set_final_copy(*state_, [to, count = size()](const void* contents) {
        const auto* const first = static_cast<const element*>(contents);
        if constexpr (requires { to.lock(); }) {
          if (const auto held = to.lock()) std::copy_n(first, count, held.get());
        } else {
          std::copy_n(first, count, to);
        }
      });
    }
  }
  void set_write_back(bool wanted = true) { detail::set_write_back(*state_, wanted); }

  template <class U, int N> rebound<U, N> reinterpret(range<N> size) const {
    if (std::size_t bytes = 0; !detail::multiply(size, sizeof(U), bytes) || bytes != byte_size())
      detail::fail(errc::invalid, "a reinterpreted buffer has to have the same size in bytes");
    return detail::internals::make<rebound<U, N>>(
        state_, size, typename rebound<U, N>::allocator_type(allocator_));
  }
  template <class U, int N = Dimensions>
    requires(N == 1 || (N == Dimensions && sizeof(U) == sizeof(T)))
  rebound<U, N> reinterpret() const {
    if constexpr (N == 1) {
      return reinterpret<U, 1>(byte_size() / sizeof(U));
    } else {
      return reinterpret<U, N>(range_);
    }
  }

  friend bool operator==(const buffer& a, const buffer& b) noexcept {
    return a.state_ == b.state_ && a.range_ == b.range_;
  }

private:
  friend struct detail::internals;
  friend class detail::with_properties<buffer>;

  struct origin {
    const void* host = nullptr;
    bool returns = false;
    std::shared_ptr<const void> keep_alive;
  };

  template <std::same_as<origin> Origin>
  buffer(Origin from, const extent& size, Allocator allocator, const property_list& list,
         location where)
      : range_(size), allocator_(std::move(allocator)),
        state_(detail::make_buffer(source_for(std::move(from)), list, where)) {}
  template <std::same_as<detail::buffer_state> State>
  buffer(std::shared_ptr<State> state, const extent& size, Allocator allocator)
      : range_(size), allocator_(std::move(allocator)), state_(std::move(state)) {}

  detail::buffer_source source_for(origin from) const {
    using traits = typename std::allocator_traits<Allocator>::template rebind_traits<element>;
    using own = typename traits::allocator_type;
    std::size_t bytes = 0;
    if (!detail::multiply(range_, sizeof(T), bytes)) bytes = SIZE_MAX;
    const auto allocate = [source = own(allocator_), count = size()]() mutable {
      return std::shared_ptr<void>(
          traits::allocate(source, count), [source, count](void* first) mutable {
            if (first) traits::deallocate(source, static_cast<element*>(first), count);
          });
    };
    return {bytes,
            alignof(T),
            from.host,
            from.returns && !std::is_const_v<T>,
            std::is_const_v<T>,
            std::move(from.keep_alive),
            allocate};
  }

  template <class... Arguments> auto host_access(location where, Arguments&... arguments) {
    if constexpr ((std::is_same_v<Arguments, handler> || ...)) {
      return accessor{*this, arguments...};
    } else {
      using result = decltype(host_accessor{*this, arguments...});
      if constexpr ((std::is_convertible_v<Arguments&, property_list> || ...)) {
        return result(*this, arguments..., where);
      } else {
        return result(*this, arguments..., property_list(), where);
      }
    }
  }
  const detail::property_values& properties() const noexcept {
    return detail::properties_of(*state_);
  }

  extent range_;
  [[no_unique_address]] Allocator allocator_;
  std::shared_ptr<detail::buffer_state> state_;
};

template <detail::input_iterator Iterator, class Allocator>
  requires(!std::is_convertible_v<Allocator, property_list>)
buffer(Iterator, Iterator, Allocator, const property_list& = {})
    -> buffer<typename std::iterator_traits<Iterator>::value_type, 1, Allocator>;
template <detail::input_iterator Iterator>
buffer(Iterator, Iterator, const property_list& = {})
    -> buffer<typename std::iterator_traits<Iterator>::value_type, 1>;
template <class T, int Dimensions, class Allocator>
  requires(!std::is_convertible_v<Allocator, property_list>)
buffer(const T*, const range<Dimensions>&, Allocator, const property_list& = {})
    -> buffer<T, Dimensions, Allocator>;
template <class T, int Dimensions>
buffer(const T*, const range<Dimensions>&, const property_list& = {}) -> buffer<T, Dimensions>;
template <class T> buffer(const T*, const range<1>&, const property_list& = {}) -> buffer<T, 1>;
template <detail::container_of<void> Container, class Allocator>
  requires(!std::is_convertible_v<Allocator, property_list>)
buffer(Container&, Allocator, const property_list& = {})
    -> buffer<typename Container::value_type, 1, Allocator>;
template <detail::container_of<void> Container>
buffer(Container&, const property_list& = {}) -> buffer<typename Container::value_type, 1>;

} // namespace sycl

template <class T, int Dimensions, class Allocator>
struct std::hash<sycl::buffer<T, Dimensions, Allocator>>
    : sycl::detail::state_hash<sycl::buffer<T, Dimensions, Allocator>> {};
