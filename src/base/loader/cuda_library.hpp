// One of NVIDIA's libraries, from the loader's path or else the toolkit that this was built with.
#pragma once

#include "base/loader/shared_library.hpp"

namespace quiesce::cuda {

struct shared_library : detail::shared_library {
  explicit shared_library(std::string file)
      : detail::shared_library(std::move(file), QUIESCE_CUDA_LIBRARY_DIR) {}
};

} // namespace quiesce::cuda
