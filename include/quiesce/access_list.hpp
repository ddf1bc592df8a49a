// Accesses whose number, types or modes are known only at run time.
#pragma once

#include <quiesce/packing.hpp>
#include <quiesce/reduce.hpp>

#include <memory>
#include <vector>

namespace quiesce {

namespace detail {

/// Throws `usage_error` unless the argument at `index` can be seen in that way.
QUIESCE_API void check_argument(std::span<const buffer> buffers, std::size_t index, int rank,
                                std::size_t element_size, element_type element, bool writable);

} // namespace detail

class access_list;
class access_span;

/// An argument of a body, for code that has no types for the elements.
class untyped_view {
public:
  template <class T> bool holds() const noexcept {
    return element_size == sizeof(T) && element_ == detail::element_type_of<T>();
  }

  void* first;
  std::size_t rows;
  std::size_t columns;
  std::size_t ld;
  std::size_t element_size;

private:
  friend struct detail::internals;
  explicit untyped_view(const detail::buffer& storage) noexcept
      : first(storage.data), rows(storage.rows), columns(storage.columns), ld(storage.ld),
        element_size(storage.element_size), element_(storage.element) {}

  detail::element_type element_;
};

namespace detail {

/// What a body gets for an `access_list`: its data in the order of the list. The members throw
/// `usage_error` for an index past the end, for elements or an object of another type, and for
/// elements that are not const if the access is `read`.
template <class Context> class basic_arguments {
public:
  std::size_t size() const noexcept { return buffers_.size(); }
  /// What the body would have got for the same access outside a list.
  template <class T> auto array(std::size_t index) const { return get<T, 1>(index); }
  template <class T> auto matrix(std::size_t index) const { return get<T, 2>(index); }
  template <class T> T& object(std::size_t index) const { return get<T, 0>(index); }
  untyped_view untyped(std::size_t index) const {
    if (index >= size()) refuse("a body has asked for an argument past the end of its list");
    return internals::make<untyped_view>(buffers_[index]);
  }

private:
  friend class quiesce::access_list;
  friend class quiesce::access_span;
  basic_arguments(Context* context, std::span<const buffer> buffers) noexcept
      : context_(context), buffers_(buffers) {}

  template <class T, int Rank> decltype(auto) get(std::size_t index) const {
    check_argument(buffers_, index, Rank, sizeof(T), element_type_of<T>(), !std::is_const_v<T>);
    return views_for<Context>::template make<T, Rank>(context_, buffers_[index]);
  }

  Context* context_;
  std::span<const buffer> buffers_;
};

} // namespace detail

using arguments = detail::basic_arguments<detail::cpu_context>;

/// Goes last among the arguments of `runtime::task`. It keeps its data alive, and can be used
/// again.
class access_list {
public:
  access_list() = default;
  template <detail::access_type... Accesses>
  explicit(sizeof...(Accesses) == 1) access_list(const Accesses&... accesses) {
    (push_back(accesses), ...);
  }

  template <class T, int Rank, detail::mode Mode>
  void push_back(const detail::access<T, Rank, Mode>& what) {
    static_assert(Mode != detail::mode::resize, "resize cannot be in a list: name it before one");
    add(what.describe(), nullptr);
  }
  template <class T, int Rank, class Op, class Identity>
  void push_back(detail::reduction<T, Rank, Op, Identity> what) {
    const auto kept = std::make_shared<const decltype(what)>(std::move(what));
    add(kept->describe(), kept);
  }
  std::size_t size() const noexcept { return entries_.size(); }
  bool empty() const noexcept { return entries_.empty(); }
  void reserve(std::size_t count) { entries_.reserve(count); }
  void clear() noexcept { entries_.clear(); }

  /// These two are for the builder.
  void describe(std::vector<detail::use>& uses) const {
    uses.reserve(uses.size() + entries_.size());
    for (const entry& each : entries_) uses.push_back(each.what);
  }
  template <class Context>
  static auto view(Context* context, std::span<const detail::buffer> buffers, std::size_t index) {
    return detail::basic_arguments<Context>(context, buffers.subspan(index));
  }

private:
  struct entry {
    detail::use what;
    detail::handle<detail::datum> target;
    std::shared_ptr<const void> reduction;
  };

  void add(detail::use what, std::shared_ptr<const void> reduction) {
    entries_.push_back(
        {what, detail::handle<detail::datum>::share(what.target), std::move(reduction)});
  }

  std::vector<entry> entries_;
};

/// An access that keeps nothing alive. That of a `reduce` also needs what `reduce` returned to stay
/// where it is.
using untyped_access = detail::use;

template <detail::access_type Access> untyped_access untyped(const Access& what) {
  const untyped_access described = what.describe();
  if (described.how == detail::mode::resize) detail::refuse("resize cannot be in a list");
  return described;
}

/// In place of all the arguments of `runtime::task`. It is like a list, but costs no more than
/// accesses that are named one by one.
class access_span {
public:
  explicit access_span(std::span<const untyped_access> accesses) noexcept : accesses_(accesses) {}

  /// These two are for the builder.
  std::span<const detail::use> describe() const noexcept { return accesses_; }
  template <class Context>
  static auto view(Context* context, std::span<const detail::buffer> buffers, std::size_t) {
    return detail::basic_arguments<Context>(context, buffers);
  }

private:
  std::span<const untyped_access> accesses_;
};

} // namespace quiesce
