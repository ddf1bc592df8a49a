// Quantities as people read them: three digits, and a unit to suit.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace quiesce::cli::reporting {

std::string show_time(double nanoseconds);
std::string show_bytes(double bytes);
/// A percentage. `whole` may be 0.
std::string show_share(double part, double whole);
/// Such as "12,000".
std::string show_count(std::size_t count);
/// Such as "1 task" or "2 tasks".
std::string show_count(std::size_t count, std::string_view noun);

} // namespace quiesce::cli::reporting
