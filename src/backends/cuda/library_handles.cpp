#include "backends/cuda/library_handles.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

namespace quiesce::cuda {

/// The names of a setting's functions, without their common start and their `Get` or `Set`.
using setting_names = std::initializer_list<const char*>;

/// One setting of a handle. Every enumeration among them is passed as an `int` is.
template <class Handle, class Value> struct setting {
  int (*get)(Handle*, Value*);
  int (*set)(Handle*, Value);
};

/// By name, because the library may have more settings than the headers of this build, or fewer.
template <class Handle, class Value>
std::vector<setting<Handle, Value>> find_settings(const shared_library& library,
                                                  std::string_view prefix, setting_names names) {
  std::vector<setting<Handle, Value>> found;
  for (const char* const name : names) {
    const setting<Handle, Value> each{
        library.try_find<int(Handle*, Value*)>(fmt::format("{}Get{}", prefix, name).c_str()),
        library.try_find<int(Handle*, Value)>(fmt::format("{}Set{}", prefix, name).c_str())};
    if (each.get && each.set) found.push_back(each);
  }
  return found;
}

template <class Status> void check_status(Status status, const char* doing) {
  if (static_cast<int>(status) != 0) {
    throw device_error(fmt::format("status {} while {}", static_cast<int>(status), doing));
  }
}

struct cublas_api {
  using handle = cublasContext;

  handle* create() const {
    handle* made = nullptr;
    check_status(cublasCreate(&made), "making a cuBLAS handle");
    return made;
  }
  /// It also gives the handle its own workspace back.
  void bind(handle* made, CUstream stream) const {
    check_status(cublasSetStream(made, stream), "binding a cuBLAS handle");
  }

  shared_library library{"libcublas.so." QUIESCE_QUOTE(CUBLAS_VER_MAJOR)};
  QUIESCE_IMPORT(library, cublasCreate);
  QUIESCE_IMPORT(library, cublasSetStream);
  std::vector<setting<handle, int>> numbers = find_settings<handle, int>(
      library, "cublas",
      {"MathMode", "PointerMode_v2", "AtomicsMode", "SmCountTarget", "EmulationStrategy",
       "EmulationSpecialValuesSupport", "FixedPointEmulationMantissaControl",
       "FixedPointEmulationMaxMantissaBitCount", "FixedPointEmulationMantissaBitOffset"});
  std::vector<setting<handle, void*>> pointers = find_settings<handle, void*>(
      library, "cublas", {"FixedPointEmulationMantissaBitCountPointer"});
};

struct cusolver_api {
  using handle = cusolverDnContext;

  handle* create() const {
    handle* made = nullptr;
    check_status(cusolverDnCreate(&made), "making a cuSOLVER handle");
    return made;
  }
  void bind(handle* made, CUstream stream) const {
    if (CUstream bound = nullptr;
        cusolverDnGetStream(made, &bound) != CUSOLVER_STATUS_SUCCESS || bound != stream) {
      check_status(cusolverDnSetStream(made, stream), "binding a cuSOLVER handle");
    }
  }

  shared_library library{"libcusolver.so." QUIESCE_QUOTE(CUSOLVER_VER_MAJOR)};
  QUIESCE_IMPORT(library, cusolverDnCreate);
  QUIESCE_IMPORT(library, cusolverDnGetStream);
  QUIESCE_IMPORT(library, cusolverDnSetStream);
  std::vector<setting<handle, int>> numbers = find_settings<handle, int>(
      library, "cusolverDn",
      {"DeterministicMode", "MathMode", "EmulationStrategy", "EmulationSpecialValuesSupport",
       "FixedPointEmulationMantissaControl", "FixedPointEmulationMaxMantissaBitCount",
       "FixedPointEmulationMantissaBitOffset"});
  std::vector<setting<handle, void*>> pointers;
};

template <class Api> const Api& loaded() {
  static const Api* const instance = new Api; // Never destroyed: exit still needs it.
  return *instance;
}

/// The values that a new handle has. Environment variables decide some of them.
template <class Handle, class Value> class defaults {
public:
  defaults(Handle* fresh, const std::vector<setting<Handle, Value>>& settings) {
    for (const setting<Handle, Value>& each : settings) {
      if (Value value{}; each.get(fresh, &value) == 0) values_.emplace_back(each, value);
    }
  }

  void restore(Handle* used) const {
    for (const auto& [each, value] : values_) {
      if (Value now{}; each.get(used, &now) != 0 || now != value)
        check_status(each.set(used, value), "undoing an earlier task's setting of a handle");
    }
  }

private:
  std::vector<std::pair<setting<Handle, Value>, Value>> values_;
};

template <class Api> class library_handle {
public:
  using handle = typename Api::handle;

  handle* as_new(CUstream stream) const {
    api_.bind(handle_, stream);
    numbers_.restore(handle_);
    pointers_.restore(handle_);
    return handle_;
  }

private:
  const Api& api_ = loaded<Api>();
  handle* const handle_ = api_.create();
  defaults<handle, int> numbers_{handle_, api_.numbers};
  defaults<handle, void*> pointers_{handle_, api_.pointers};
};

template <class Api>
auto* prepare(std::unique_ptr<library_handle<Api>>& kept, CUcontext context, CUstream stream) {
  const context_scope current(context); // The body may have selected another device.
  if (!kept) kept = std::make_unique<library_handle<Api>>();
  return kept->as_new(stream);
}

struct handle_pair {
  /// A context that has been reset has another, and its old handles are of no use.
  unsigned long long context_id = 0;
  std::unique_ptr<library_handle<cublas_api>> cublas;
  std::unique_ptr<library_handle<cusolver_api>> cusolver;
  bool taken = false;
};

/// The handles of the runtimes that have ended. Any thread may use it.
class idle_handles {
public:
  static idle_handles& instance() {
    static auto* const only = new idle_handles; // Never destroyed: exit still needs it.
    return *only;
  }

  void take(CUcontext context, std::list<handle_pair>& into) {
    unsigned long long id = 0;
    check(api().cuCtxGetId(context, &id), "looking at the device's context");
    const std::lock_guard lock(mutex_);
    if (const auto found = std::ranges::find(pairs_, id, &handle_pair::context_id);
        found != pairs_.end()) {
      into.splice(into.end(), pairs_, found);
    } else {
      into.emplace_back().context_id = id;
    }
  }
  void keep(std::list<handle_pair>& all) noexcept {
    const std::lock_guard lock(mutex_);
    pairs_.splice(pairs_.end(), all);
  }

private:
  std::mutex mutex_;
  std::list<handle_pair> pairs_;
};

library_handles::library_handles() = default;

library_handles::~library_handles() {
  if (!pairs_.empty()) idle_handles::instance().keep(pairs_);
}

handle_pair& library_handles::lease::held() {
  if (held_) return *held_;
  std::list<handle_pair>& pairs = pool_.pairs_;
  const auto spare = std::ranges::find(pairs, false, &handle_pair::taken);
  const bool all_taken = spare == pairs.end();
  if (all_taken) idle_handles::instance().take(context_, pairs);
  held_ = all_taken ? &pairs.back() : &*spare;
  held_->taken = true;
  return *held_;
}

void library_handles::lease::give_back() noexcept { held_->taken = false; }

cublasContext* library_handles::lease::cublas() {
  if (!cublas_) cublas_ = prepare(held().cublas, context_, stream_);
  return cublas_;
}

cusolverDnContext* library_handles::lease::cusolver() {
  if (!cusolver_) cusolver_ = prepare(held().cusolver, context_, stream_);
  return cusolver_;
}

} // namespace quiesce::cuda
