#include "frontends/sycl/gpu_device.hpp"

namespace sycl::detail {

gpu_search find_gpus(std::string_view /*architectures*/) {
  return {{}, "Quiesce was built without CUDA"};
}

} // namespace sycl::detail
