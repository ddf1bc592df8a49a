// One NVIDIA GPU, behind the back-end interface.
#pragma once

#include "engine/interfaces/backend.hpp"

namespace quiesce::cuda {

/// It makes no driver call until it is entered or pins memory.
std::unique_ptr<detail::backend> make_gpu(int ordinal);

} // namespace quiesce::cuda
