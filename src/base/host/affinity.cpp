#include "base/host/affinity.hpp"

#include "base/loader/loaded_objects.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <thread>

namespace quiesce::detail {
namespace {

constexpr std::size_t mask_size = sizeof(core_mask);

int count_cores(const core_mask& mask) noexcept { return CPU_COUNT_S(mask_size, mask.data()); }

void set_own_mask(const core_mask& mask) noexcept { sched_setaffinity(0, mask_size, mask.data()); }

core_mask own_mask() noexcept {
  core_mask mask{};
  if (sched_getaffinity(0, mask_size, mask.data()) == 0) return mask;
  for (unsigned core = 0; core < std::thread::hardware_concurrency(); ++core) {
    CPU_SET_S(core, mask_size, mask.data());
  }
  return mask;
}

/// All that the cpuset of the process allows.
core_mask widest_mask() noexcept {
  const core_mask before = own_mask();
  core_mask all;
  std::memset(all.data(), 0xff, mask_size);
  set_own_mask(all);
  all = own_mask();
  set_own_mask(before);
  return all;
}

struct openmp_library {
  int (*processors)();
  int (*binding)();
  int (*places)();
  int (*own_place)();
  int (*place_size)(int);
  void (*place_cores)(int, int*);

  core_mask mask_of(int place) const {
    std::vector<int> cores(static_cast<std::size_t>(place_size(place)));
    place_cores(place, cores.data());
    core_mask mask{};
    for (const int core : cores) CPU_SET_S(static_cast<std::size_t>(core), mask_size, mask.data());
    return mask;
  }

  /// What the process had before this library bound a thread to `bound`, if it did.
  std::optional<core_mask> mask_before(const core_mask& bound) const {
    core_mask all{};
    bool is_a_place = false;
    for (int place = 0; place < places(); ++place) {
      const core_mask mask = mask_of(place);
      is_a_place = is_a_place || CPU_EQUAL_S(mask_size, mask.data(), bound.data());
      CPU_OR_S(mask_size, all.data(), all.data(), mask.data());
    }
    if (!is_a_place) return std::nullopt;
    // The places may leave cores out. OpenMP remembers how many there were, but not which.
    if (count_cores(all) >= processors()) return all;
    const core_mask widest = widest_mask();
    return count_cores(widest) == processors() ? widest : all;
  }
};

/// Python's wheels each bring one of their own, and load it privately. They stay open.
std::vector<openmp_library> libraries_that_bind() {
  constexpr std::array variables{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                 "KMP_AFFINITY"};
  std::vector<openmp_library> all;
  if (std::ranges::none_of(variables, [](const char* name) { return std::getenv(name); }))
    return all;
  for (const std::string& path : libraries_named("omp")) {
    const std::string name = std::filesystem::path(path).filename();
    if (!name.starts_with("libgomp") && !name.starts_with("libomp") && !name.starts_with("libiomp"))
      continue;
    void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    const auto find = [library]<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(dlsym(library, name));
      return function != nullptr;
    };
    openmp_library found{};
    if (find(found.processors, "omp_get_num_procs") && find(found.binding, "omp_get_proc_bind") &&
        find(found.places, "omp_get_num_places") && find(found.own_place, "omp_get_place_num") &&
        find(found.place_size, "omp_get_place_num_procs") &&
        find(found.place_cores, "omp_get_place_proc_ids") && found.binding() != 0) {
      all.push_back(found);
    } else {
      dlclose(library);
    }
  }
  return all;
}

} // namespace

affinity::affinity() : mask_(own_mask()) {
  const core_mask own = mask_;
  for (const openmp_library& each : libraries_that_bind()) {
    binders_.push_back(each.own_place);
    const std::optional<core_mask> before = each.mask_before(own);
    if (before && count_cores(*before) > count_cores(mask_)) mask_ = *before;
  }
}

std::vector<int> affinity::cores() const {
  std::vector<int> cores;
  for (int core = 0, count = count_cores(mask_); std::ssize(cores) < count; ++core) {
    if (CPU_ISSET_S(static_cast<std::size_t>(core), mask_size, mask_.data())) cores.push_back(core);
  }
  return cores;
}

void affinity::apply() const noexcept {
  // OpenMP binds a thread once, when it first needs its place. Left until a task opens a parallel
  // region, that would put every worker on the first place.
  for (int (*const bind)() : binders_) bind();
  set_own_mask(mask_);
}

void thread_binding::move_to(int core, const std::vector<int>& near) noexcept {
  if (const core_mask now = own_mask(); mask_ && !CPU_EQUAL_S(mask_size, mask_->data(), now.data()))
    return;
  core_mask mask{};
  CPU_SET_S(static_cast<std::size_t>(core), mask_size, mask.data());
  set_own_mask(mask);
  for (const int each : near) CPU_SET_S(static_cast<std::size_t>(each), mask_size, mask.data());
  set_own_mask(mask);
  mask_ = own_mask();
}

} // namespace quiesce::detail
