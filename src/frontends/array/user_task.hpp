// A function of the program's own, as a task on arrays.
#pragma once

#include "frontends/array/sharing.hpp"
#include "frontends/array/storage/launch.hpp"

#include <span>

namespace quiesce::arrays {

struct array_access {
  array target;
  usage how;
};

/// It gets a view for each access, and on a GPU the stream to enqueue its work on.
using user_body = std::function<void(std::span<const raw_view> views, CUstream_st* stream)>;

/// The arrays are on `place`. On the CPU, tasks on stretches of one array that do not overlap run
/// side by side.
event submit_user_task(const device& place, std::string_view name,
                       std::span<const array_access> accesses, std::span<const event> after,
                       bool nests, user_body body);

} // namespace quiesce::arrays
