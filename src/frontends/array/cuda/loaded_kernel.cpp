#include "frontends/array/cuda/loaded_kernel.hpp"

#include "frontends/array/cuda/compiler.hpp"
#include "frontends/array/cuda/kernels/geometry.hpp"

#include <unordered_map>

namespace quiesce::arrays::gpu {

const loaded_kernel* loaded_kernel::find(launch& task, const device& place, std::string signature,
                                         const std::function<std::string()>& source) {
  static auto* const known = new std::unordered_map<std::string, loaded_kernel>; // Exit needs it.
  signature += static_cast<char>(place.index);
  loaded_kernel& kernel = (*known)[std::move(signature)];
  const status so_far = kernel.compiled_.status();
  if (kernel.started_ && so_far == status::done) return &kernel;
  if (!kernel.started_ || so_far != status::pending) {
    const auto load = [&kernel, text = source(), ordinal = place.ordinal] {
      const int architecture =
          (10 * cuda::attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
          cuda::attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
      const std::string code = compile(text, architecture);
      const cuda::relaxed_capture_scope relaxed;
      CUlibrary library = nullptr;
      cuda::check(cuda::api().cuLibraryLoadData(&library, code.data(), nullptr, nullptr, 0, nullptr,
                                                nullptr, 0),
                  "loading an array kernel");
      cuda::check(cuda::api().cuLibraryGetKernel(&kernel.entry_, library, "run"),
                  "finding an array kernel");
    };
    global_state& state = globals();
    kernel.compiled_ = state.rt.task().name("compile a kernel").in(state.tasks).run(load, caller);
    kernel.started_ = true;
  }
  task.after(kernel.compiled_);
  return &kernel;
}

void loaded_kernel::enqueue(cuda::context& gpu, std::int64_t blocks, argument_words words) const {
  words.push_back(0); // The struct may end in padding.
  void* parameter = words.data();
  cuda::check(cuda::api().cuLaunchKernel(reinterpret_cast<CUfunction>(entry_),
                                         static_cast<unsigned>(blocks), 1, 1, block_threads, 1, 1,
                                         0, gpu.stream(), &parameter, nullptr),
              "launching an array kernel");
}

} // namespace quiesce::arrays::gpu
