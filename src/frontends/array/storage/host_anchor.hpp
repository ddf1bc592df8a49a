// Keeps a datum from being spilled while other code has its address.
#pragma once

#include "frontends/array/storage/global_state.hpp"

namespace quiesce::arrays {

/// Any thread may destroy it.
class host_anchor {
public:
  host_anchor(runtime& rt, data<std::byte> bytes) : bytes_(std::move(bytes)) {
    rt.anchor(bytes_, rt.cpu());
  }
  host_anchor(const host_anchor&) = delete;
  ~host_anchor() { runtime::release_anchor(bytes_); }

private:
  data<std::byte> bytes_;
};

} // namespace quiesce::arrays
