// The kernels that this process has compiled, or is compiling. A compilation is a CPU task, which
// the tasks that launch the kernel come after; so no call waits for one, and several run at once.
#pragma once

#include "base/loader/cuda_api.hpp"
#include "frontends/array/storage/launch.hpp"

namespace quiesce::arrays::gpu {

/// A kernel's arguments are one struct of 64-bit words.
using argument_words = small_vector<std::int64_t, 32>;

/// It lives until the process ends.
class loaded_kernel {
public:
  /// Has `task` come after the compilation. `source` is called if the signature is new. The result
  /// is never null: as a reference, g++ 13 would take it for one into a temporary argument.
  static const loaded_kernel* find(launch& task, const device& place, std::string signature,
                                   const std::function<std::string()>& source);

  void enqueue(cuda::context& gpu, std::int64_t blocks, argument_words words) const;

private:
  event compiled_;
  CUkernel entry_ = nullptr;
  bool started_ = false;
};

} // namespace quiesce::arrays::gpu
