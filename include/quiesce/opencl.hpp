// What an OpenCL body is given. Including this needs no OpenCL header.
#pragma once

#include <quiesce/access_list.hpp>

namespace quiesce::opencl {

class QUIESCE_API context {
public:
  static constexpr device_kind kind = device_kind::opencl;
};

using arguments = basic_arguments<context>;

} // namespace quiesce::opencl
