#include "frontends/array/cuda/fourier_plan.hpp"

#include "base/loader/cuda_api.hpp"
#include "frontends/array/cuda/library.hpp"
#include "frontends/array/types/errors.hpp"

#include <cufft.h>
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <mutex>

namespace quiesce::arrays::gpu {
namespace {

struct cufft_functions {
  cuda::shared_library library{"libcufft.so." QUIESCE_QUOTE(CUFFT_VER_MAJOR)};
  QUIESCE_IMPORT(library, cufftCreate);
  QUIESCE_IMPORT(library, cufftDestroy);
  QUIESCE_IMPORT(library, cufftExecC2C);
  QUIESCE_IMPORT(library, cufftExecC2R);
  QUIESCE_IMPORT(library, cufftExecD2Z);
  QUIESCE_IMPORT(library, cufftExecR2C);
  QUIESCE_IMPORT(library, cufftExecZ2D);
  QUIESCE_IMPORT(library, cufftExecZ2Z);
  QUIESCE_IMPORT(library, cufftMakePlanMany64);
  QUIESCE_IMPORT(library, cufftSetAutoAllocation);
  QUIESCE_IMPORT(library, cufftSetStream);
  QUIESCE_IMPORT(library, cufftSetWorkArea);
};

const cufft_functions& cufft() {
  return functions_of<cufft_functions>("cuFFT", "a Fourier transform");
}

struct fourier_problem {
  void check(cufftResult result, const char* doing) const {
    if (result == CUFFT_SUCCESS) return;
    const std::string where = fmt::format("while {} {} transforms of length {} on cuda:{}", doing,
                                          count, length, ordinal);
    if (result == CUFFT_ALLOC_FAILED) throw out_of_memory("cuFFT ran out of memory " + where);
    throw device_error(fmt::format("cuFFT gave status {} {}", static_cast<int>(result), where));
  }

  bool operator==(const fourier_problem&) const = default;

  int ordinal;
  cufftType kind;
  std::int64_t count;
  std::int64_t length;
};

cufftType fourier_kind(dtype from, dtype to) {
  const dtype real = real_type(from);
  const bool is_single = real == dtype::float32;
  if ((!is_single && real != dtype::float64) || real_type(to) != real ||
      (from == real && to == real))
    throw type_error("cuFFT has no transform between these types");
  if (from == real) return is_single ? CUFFT_R2C : CUFFT_D2Z;
  if (to == real) return is_single ? CUFFT_C2R : CUFFT_Z2D;
  return is_single ? CUFFT_C2C : CUFFT_Z2Z;
}

class fourier_handle {
public:
  explicit fourier_handle(const fourier_problem& problem)
      : context_(cuda::primary_context(problem.ordinal)) {
    const cuda::context_scope current(context_);
    problem.check(cufft_.cufftCreate(&handle_), "planning");
  }
  fourier_handle(const fourier_handle&) = delete;
  ~fourier_handle() {
    const cuda::context_scope current(context_);
    cufft_.cufftDestroy(handle_);
  }

  cufftHandle get() const noexcept { return handle_; }

private:
  const cufft_functions& cufft_ = cufft();
  CUcontext context_;
  cufftHandle handle_ = 0;
};

/// Making one and destroying one both wait for the device.
class fourier_plan {
public:
  explicit fourier_plan(const fourier_problem& wanted) : problem(wanted), handle_(wanted) {
    const cuda::context_scope current(cuda::primary_context(problem.ordinal));
    problem.check(cufft().cufftSetAutoAllocation(handle_.get(), 0), "planning");
    // Without the two layouts, the rows of each side follow each other.
    long long length = problem.length;
    problem.check(cufft().cufftMakePlanMany64(handle_.get(), 1, &length, nullptr, 1, 0, nullptr, 1,
                                              0, problem.kind, problem.count, &work_size_),
                  "planning");
    cuda::wait_for_context(); // The default stream fills its tables, and ours do not follow that.
  }

  void enqueue(cuda::context& gpu, void* from, void* to, bool backwards) {
    void* const work = work_size_ > 0 ? gpu.scratch<std::byte>(work_size_).data() : nullptr;
    const std::lock_guard lock(mutex_);
    problem.check(cufft().cufftSetStream(handle_.get(), gpu.stream()), "starting");
    if (work) problem.check(cufft().cufftSetWorkArea(handle_.get(), work), "starting");
    problem.check(execute(from, to, backwards ? CUFFT_INVERSE : CUFFT_FORWARD), "starting");
  }

  const fourier_problem problem;

private:
  cufftResult execute(void* from, void* to, int direction) const {
    const auto call = [&]<class From, class To, class... Rest>(
                          cufftResult (*function)(cufftHandle, From*, To*, Rest...), Rest... rest) {
      return function(handle_.get(), static_cast<From*>(from), static_cast<To*>(to), rest...);
    };
    switch (problem.kind) {
    case CUFFT_C2C: return call(cufft().cufftExecC2C, direction);
    case CUFFT_Z2Z: return call(cufft().cufftExecZ2Z, direction);
    case CUFFT_R2C: return call(cufft().cufftExecR2C);
    case CUFFT_D2Z: return call(cufft().cufftExecD2Z);
    case CUFFT_C2R: return call(cufft().cufftExecC2R);
    case CUFFT_Z2D: return call(cufft().cufftExecZ2D);
    }
    return CUFFT_INVALID_TYPE;
  }

  fourier_handle handle_;
  std::size_t work_size_ = 0;
  /// Guards the handle's stream and work area, which a launch takes with it.
  std::mutex mutex_;
};

/// A task shares its plan until the device has finished. The cache keeps those plans, so that no
/// task ever destroys one, and of the rest the most recent. Like the arrays, it has no lock.
std::shared_ptr<fourier_plan> plan_for(const fourier_problem& problem) {
  constexpr std::size_t most_kept = 32;
  using plan_list = std::list<std::shared_ptr<fourier_plan>>;
  static auto* const oldest_first = new plan_list; // Exit needs it.
  const auto known = std::ranges::find_if(
      *oldest_first, [&problem](const auto& each) { return each->problem == problem; });
  if (known != oldest_first->end()) {
    oldest_first->splice(oldest_first->end(), *oldest_first, known);
    return *known;
  }
  plan_list evicted;
  for (auto next = oldest_first->begin();
       next != oldest_first->end() && oldest_first->size() >= most_kept;) {
    const auto each = next++;
    if (each->use_count() == 1) evicted.splice(evicted.end(), *oldest_first, each);
  }
  std::shared_ptr<fourier_plan> made;
  blocking([&] {
    evicted.clear();
    made = std::make_shared<fourier_plan>(problem);
  });
  oldest_first->push_back(made);
  return made;
}

} // namespace

fourier_launcher plan_fourier(const device& place, dtype from, dtype to, row_block rows,
                              bool backwards) {
  return [plan = plan_for({place.ordinal, fourier_kind(from, to), rows.count, rows.length}),
          backwards](cuda::context& gpu, std::byte* input, std::byte* result) {
    plan->enqueue(gpu, input, result, backwards);
  };
}

} // namespace quiesce::arrays::gpu
