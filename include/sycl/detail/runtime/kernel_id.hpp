// The names of kernels, and the list of those that the program has.
#pragma once

#include <sycl/detail/common/exception.hpp>
#include <sycl/detail/kernel/attributes.hpp>

#include <array>
#include <string_view>

namespace sycl {

class device;

namespace detail {

/// Stands for a name that was not given.
struct unnamed;
struct gpu_kernel;

/// The compiler's spelling of a type, which may be incomplete, less the scopes of local classes.
template <class T> constexpr std::string_view spelling_of() noexcept {
  std::string_view text = __PRETTY_FUNCTION__;
  text.remove_prefix(text.find("T = ") + 4);
  text = text.substr(0, std::min(text.find(';'), text.rfind(']')));
  std::size_t start = 0;
  for (std::size_t at = 0, depth = 0; at < text.size(); ++at) {
    if (text[at] == '<' || text[at] == '(') ++depth;
    if (text[at] == '>' || text[at] == ')') --depth;
    if (depth == 0 && at > 0 && text.substr(at, 2) == "::" &&
        (text[at - 1] == ')' || text[at - 1] == '}' || text.substr(0, at).ends_with(")>") ||
         text.substr(0, at).ends_with(" const"))) {
      start = at + 2;
    }
  }
  return text.substr(start);
}

/// A lambda's spelling has its place in the source, whereas its mangled name only counts the
/// lambdas before.
template <class Kernel> constexpr std::uint32_t hash_of_spelling() noexcept {
  std::uint32_t hash = 0;
  for (const char each : spelling_of<Kernel>())
    hash = (hash * 31) + static_cast<unsigned char>(each);
  return hash;
}

template <class Name>
inline constexpr auto spelt = [] {
  constexpr std::string_view text = spelling_of<Name>();
  std::array<char, text.size() + 1> copy{};
  text.copy(copy.data(), text.size());
  return copy;
}();

/// One for each kernel. Its address is the kernel's identity.
struct kernel_record {
  const char* name;

  /// A lambda has no name worth showing.
  constexpr bool is_named() const noexcept { return name[0] != '<' && name[0] != '('; }
};
template <class Name> inline constexpr kernel_record record_of{spelt<Name>.data()};

/// Lists a kernel for as long as its program or library is loaded.
class kernel_listing {
public:
  using attribute_getter = const kernel_attributes& (*)();

  QUIESCE_API kernel_listing(const kernel_record& kernel, attribute_getter required,
                             gpu_kernel* for_gpus = nullptr);
  kernel_listing(const kernel_listing&) = delete;
  QUIESCE_API ~kernel_listing();

  const attribute_getter attributes;
  gpu_kernel* const compiled;

private:
  const kernel_record& kernel_;
};
template <class Name, class Launch>
inline const kernel_listing listing_of{record_of<Name>, Launch::call_type::attributes};

/// Throws unless the program has that kernel.
QUIESCE_API void check_listed(const kernel_record& kernel);
QUIESCE_API kernel_attributes attributes_of(const kernel_record& kernel);
/// The most items in a work-group of that kernel; 0 if the device cannot run it.
QUIESCE_API std::size_t largest_group(const kernel_record& kernel, const device& on);
/// How many work-groups of that size run at once there. `items` is not 0.
QUIESCE_API std::size_t resident_groups(const kernel_record& kernel, const device& on,
                                        std::size_t items, std::size_t local_bytes);

} // namespace detail

class kernel_id {
public:
  const char* get_name() const noexcept { return state_->name; }

  friend bool operator==(const kernel_id&, const kernel_id&) = default;

private:
  friend struct detail::internals;
  explicit kernel_id(const detail::kernel_record* state) noexcept : state_(state) {}

  const detail::kernel_record* state_;
};

template <class Name> kernel_id get_kernel_id() {
  detail::check_listed(detail::record_of<Name>);
  return detail::internals::make<kernel_id>(&detail::record_of<Name>);
}
QUIESCE_API std::vector<kernel_id> get_kernel_ids();

} // namespace sycl

template <> struct std::hash<sycl::kernel_id> : sycl::detail::state_hash<sycl::kernel_id> {};
