// Rewrites source text so that the library sees kernel attributes that clang would ignore.
// sycl/detail/kernel/attributes.hpp declares what it inserts.
#pragma once

#include <string>

namespace quiesce::wrapper {

/// Every line keeps its number. An attribute stays as it is unless the text shows, with no macro or
/// directive in the way, which lambda or call operator it is on.
std::string with_visible_attributes(std::string source);

} // namespace quiesce::wrapper
