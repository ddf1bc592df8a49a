// Takes the place of the CUDA back end in a build without it, to say so.
#include "engine/interfaces/builtin_backends.hpp"

namespace quiesce::detail {

backend_family cuda_family() {
  const auto find = [] {
    return std::vector<device_finding>{
        {"cuda", device_kind::cuda, false,
         "this build has no CUDA back end; install the CUDA toolkit and build again"}};
  };
  return {"cuda", find, nullptr, false};
}

std::vector<std::pair<std::string, gpu_identity>> cuda_identities() { return {}; }

const profiler_hooks* cuda_profiler() noexcept { return nullptr; }

} // namespace quiesce::detail
