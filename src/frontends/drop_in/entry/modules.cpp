#include "frontends/drop_in/entry/modules.hpp"

#include "base/host/address_space.hpp"
#include "base/loader/private_names.hpp"
#include "base/sync/fork_delay.hpp"
#include "frontends/drop_in/entry/real_library.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

namespace quiesce::drop_in {
namespace {

std::array<char, PATH_MAX> own_path;

/// The path may be relative to a folder that the program will leave.
[[gnu::constructor]] void find_own_path() {
  Dl_info own{};
  if (dladdr(&own_path, &own) == 0 || !realpath(own.dli_fname, own_path.data())) own_path[0] = 0;
}

/// AddressSanitizer looks for the C++ library's way to throw only as the program starts.
bool exceptions_would_crash() {
  if (!dlsym(RTLD_DEFAULT, "__asan_init")) return false;
  const detail::symbol_search all("__cxa_begin_catch");
  return std::ranges::none_of(all.objects().first(all.initial_count()),
                              &detail::symbol_search::object::defines);
}

/// Leaves the program free to load its own BLAS and LAPACK under the names of those that the module
/// has brought along. Two copies of the C++ or OpenMP library would not work together.
void keep_libraries_private(void* module, const std::vector<std::string>& loaded_before) {
  const detail::symbol_search all("");
  const std::optional<std::size_t> root = all.holder_of(static_cast<link_map*>(module)->l_ld);
  if (!root) return;
  std::vector<void*> libraries;
  for (const std::size_t each : all.scope_of(*root)) {
    const detail::symbol_search::object& object = all.objects()[each];
    const auto is_in_name = [&](const char* part) {
      return object.soname.find(part) != std::string::npos;
    };
    constexpr std::array parts{"blas", "lapack", "blis", "tmglib", "gfortran", "quadmath"};
    if (std::ranges::count(loaded_before, object.path) > 0 ||
        std::ranges::none_of(parts, is_in_name)) {
      continue;
    }
    // The first `dlopen` of each looks up those that it needs by name, so all of that comes first.
    if (void* const library = dlopen(object.path.c_str(), RTLD_LAZY | RTLD_NOLOAD))
      libraries.push_back(library);
  }
  for (void* const library : libraries) detail::make_names_private(library);
}

const char* obstacle_to_loading() {
  if (exceptions_would_crash())
    return "AddressSanitizer lets the engine run only in a program that is linked to libstdc++";
  if (kernels_would_be_wide())
    return "the program's BLAS would give our tile kernels 64-bit integers";
  // Each thread of OpenBLAS takes a buffer as that is loaded, and spins if it is refused.
  const auto cores = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  if (host::address_space_is_limited() && !host::could_map((cores + 2) * (std::size_t{300} << 20)))
    return "ulimit -v or -d leaves the engine too little room";
  return nullptr;
}

template <class Engine> loaded_module<Engine> load_module(const char* file, const char* symbol) {
  if (const char* const obstacle = obstacle_to_loading()) return {.obstacle = obstacle};
  std::string path = own_path.data();
  path.erase(path.rfind('/') + 1).append(QUIESCE_MODULE_FOLDER "/").append(file);
  const detail::fork_delay whole;
  const std::vector<std::string> loaded_before = detail::libraries_named("");
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const start = handle ? dlsym(handle, symbol) : nullptr;
  if (!start) return {.obstacle = strdup(dlerror())};
  keep_libraries_private(handle, loaded_before);
  if (kernels_lack_locks(handle))
    return {.obstacle = "our tile kernels would be a serial OpenBLAS, which is not thread-safe"};
  return {handle, reinterpret_cast<Engine* (*)()>(start)()};
}

/// There is no lock, which a thread inside `dlopen` could wait for while its holder waits for that.
template <class Module, class Load>
const Module& load_once(std::atomic<const Module*>& loaded, Load load) {
  if (const Module* const known = loaded.load()) return *known;
  const Module* const made = new Module(load());
  const Module* first = nullptr;
  if (loaded.compare_exchange_strong(first, made)) return *made;
  delete made;
  return *first;
}

constinit std::atomic<const loaded_module<local_engine>*> local{nullptr};
constinit std::atomic<const loaded_module<grid_engine>*> on_grid{nullptr};

} // namespace

const loaded_module<local_engine>& local_module() noexcept {
  return load_once(
      local, [] { return load_module<local_engine>("local_engine.so", "quiesce_local_engine"); });
}

local_engine* loaded_local_engine() noexcept {
  const loaded_module<local_engine>* const known = local.load();
  return known ? known->engine : nullptr;
}

const loaded_module<grid_engine>& grid_module(void* scalapack) noexcept {
  return load_once(on_grid, [scalapack]() -> loaded_module<grid_engine> {
    void* const ours = dlopen(QUIESCE_MPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!ours || dlsym(ours, "PMPI_Comm_dup") != dlsym(scalapack, "PMPI_Comm_dup"))
      return {.obstacle =
                  "the program's MPI is not " QUIESCE_MPI_SONAME ", which Quiesce was built for"};
    // That one tells our tile kernels from the program's calls.
    if (const char* const obstacle = local_module().obstacle) return {.obstacle = obstacle};
    return load_module<grid_engine>("grid_engine.so", "quiesce_grid_engine");
  });
}

} // namespace quiesce::drop_in
