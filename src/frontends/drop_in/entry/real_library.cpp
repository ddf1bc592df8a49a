#include "frontends/drop_in/entry/real_library.hpp"

#include "frontends/drop_in/entry/global_scope.hpp"
#include "frontends/drop_in/entry/loader_lock.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace quiesce::drop_in {
namespace {

constexpr std::string_view scipy_prefix = "scipy_";
constexpr std::string_view wide_suffix = "64_";

/// The name of another routine in the same build of BLAS.
std::string named_like(std::string_view symbol, std::string_view plain) {
  return std::string(symbol.starts_with(scipy_prefix) ? scipy_prefix : "")
      .append(plain)
      .append(symbol.ends_with(wide_suffix) ? wide_suffix : "");
}

void* open_loaded(const std::string& path) noexcept {
  return dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

/// The C library's own. Giving back a handle from `open_loaded` unloads no caller.
int close_library(void* handle) noexcept {
  return reinterpret_cast<int (*)(void*)>(next_definition("dlclose"))(handle);
}

/// A routine of the library that has `function`, or of one that it needs.
void* find_beside(const void* function, std::string_view symbol, std::string_view plain) {
  return detail::symbol_search(named_like(symbol, plain)).find_beside(function);
}

/// It gives idamax a length that is 2 in 32 bits, and negative in 64. `find` takes a plain name.
template <class Find> integer_width width_by(Find find) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::int64_t length = 2 - (std::int64_t{1} << 32);
  constexpr std::int64_t stride = 1;
  constexpr std::array<double, 2> x{1, 2};
  bool has_searched = false;
  if (void* const fortran = find("idamax_")) {
    using form = int(const std::int64_t*, const double*, const std::int64_t*);
    has_searched = reinterpret_cast<form*>(fortran)(&length, x.data(), &stride) == 2;
  } else if (void* const cblas = find("cblas_idamax")) {
    using form = int(std::int64_t, const double*, std::int64_t);
    has_searched = reinterpret_cast<form*>(cblas)(length, x.data(), stride) == 1;
  } else {
    return integer_width::unknown;
  }
  return has_searched ? integer_width::narrow : integer_width::wide;
}

integer_width width_of(const void* function, std::string_view symbol) {
  return width_by([=](const char* plain) { return find_beside(function, symbol, plain); });
}

[[noreturn]] void stop_at(const entry_point& entry, const char* cause) {
  std::fprintf(stderr, "quiesce: the program has called %s, %s\n", entry.symbol, cause);
  std::exit(127);
}

/// Repeats the loader's search for one symbol, without our own definition.
class definition_search {
public:
  explicit definition_search(const entry_point& entry)
      : entry_(entry), all_(entry.symbol), objects_(all_.objects()),
        ours_(all_.holder_of(&entry).value_or(0)), initial_(all_.initial_count()) {
    for (std::size_t i = 0; i < objects_.size(); ++i) {
      // A global one that comes before ours has passed the call on to us.
      if (objects_[i].defines && (i > ours_ || (i < ours_ && ours_ >= initial_)))
        definers_.push_back(i);
    }
  }

  /// Null if no library has it.
  void* find(const void* caller) const {
    if (definers_.empty()) return nullptr;
    if (definers_.size() == 1 || definers_[0] < initial_) return definition_in(definers_[0]);
    const std::optional<std::size_t> from = all_.holder_of(caller);
    if (from && (objects_[*from].imports || objects_[*from].defines)) {
      if (void* const found = bound_for(*from)) return found;
    }
    // The call has come by a jump from a wrapper, or through a pointer.
    std::vector<void*> possible;
    for (std::size_t i = 0; i < objects_.size(); ++i) {
      if (objects_[i].imports) possible.push_back(bound_for(i));
    }
    if (void* const found = one_of(possible)) return found;
    if (void* const found = from ? bound_for(*from) : nullptr) return found;
    for (const std::size_t each : definers_) possible.push_back(definition_in(each));
    return one_of(possible);
  }

private:
  void* definition_in(std::size_t object) const {
    if (objects_[object].definition) return objects_[object].definition;
    void* const handle = open_loaded(objects_[object].path);
    void* const found = handle ? dlsym(handle, entry_.symbol) : nullptr;
    if (handle) close_library(handle);
    return found;
  }

  /// The loader knows best. But it would keep us waiting for a constructor, which may be waiting
  /// for the caller.
  void* global_definition() const {
    if (!loader_lock_is_held()) return entry_.find_next(entry_.symbol);
    const std::optional<std::size_t> noted = first_opened_globally(all_, definers_);
    return noted ? definition_in(*noted) : nullptr;
  }

  /// First come the libraries that were global when the object was bound, and then the scope of the
  /// module that it was opened with.
  void* bound_for(std::size_t object) const {
    const std::size_t module = all_.opened_with(object);
    const std::vector<std::size_t> scope = all_.scope_of(module);
    const auto own = std::ranges::find_first_of(scope, definers_);
    if (own == scope.end()) return global_definition();

    const bool is_lazy = objects_[object].binds_lazily;
    // Unless we came with the program, its calls of `dlopen` pass us by.
    const bool may_be_global = ours_ >= initial_ || first_opened_globally(all_, definers_);
    const bool has_rival =
        may_be_global && std::ranges::any_of(definers_, [&](std::size_t i) {
          return i != *own && (i < module || (is_lazy && any_was_opened_globally()));
        });
    void* const global = has_rival ? global_definition() : nullptr;
    const std::optional<std::size_t> holder = global ? all_.holder_of(global) : std::nullopt;
    if (!holder) return definition_in(*own);
    const bool came_too_late =
        !is_lazy && (*holder >= module || became_global_after(all_, *holder, object) == true);
    return came_too_late ? definition_in(*own) : global;
  }

  /// The first that is not null. A guess between two widths could corrupt memory.
  void* one_of(const std::vector<void*>& functions) const {
    void* found = nullptr;
    for (void* const each : functions) {
      if (!found) found = each;
      if (!each || each == found) continue;
      const integer_width one = width_of(found, entry_.symbol);
      const integer_width other = width_of(each, entry_.symbol);
      if (one != other && one != integer_width::unknown && other != integer_width::unknown) {
        stop_at(entry_,
                "which it has with integers of two widths, and we cannot tell which is meant");
      }
    }
    return found;
  }

  const entry_point& entry_;
  const detail::symbol_search all_;
  const std::span<const detail::symbol_search::object> objects_;
  const std::size_t ours_;
  const std::size_t initial_;
  std::vector<std::size_t> definers_;
};

/// Null for a library that has no threads, or none that we know of.
int (*thread_count_of(const void* function, std::string_view symbol))() {
  const auto find = [=](std::string_view like, std::string_view plain) {
    return reinterpret_cast<int (*)()>(find_beside(function, like, plain));
  };
  const auto is_parallel = find(symbol, "openblas_get_parallel");
  if (!is_parallel) return find("", "MKL_Get_Max_Threads");
  return is_parallel() == 0 ? nullptr : find(symbol, "openblas_get_num_threads");
}

/// Otherwise the program's calls of `dlclose` do not come to us.
bool came_with_program(const void* ours) {
  const detail::symbol_search all("");
  return all.holder_of(ours).value_or(0) < all.initial_count();
}

/// Of all entry points. The list only grows.
constinit std::atomic<const binding*> newest_binding{nullptr};

/// Another object may be loaded where a caller was.
void forget_unloaded_callers() {
  for (const binding* each = newest_binding; each; each = each->older) {
    if (!each->caller || each->is_stale) continue;
    const std::optional<detail::loaded_object> object = detail::object_holding(each->caller);
    if (!object || object->memory != each->callers) each->is_stale = true;
  }
}

void* dgemm_beside(const entry_point& entry, const binding& real) {
  return find_beside(real.function, entry.symbol, "dgemm_");
}

double rate_of(void* dgemm) {
  if (!dgemm) return 0;
  constexpr std::int64_t side = 64;
  std::int64_t order = side;
  std::vector<double> a(side * side, 1.0);
  std::vector<double> c(a.size());
  char plain = 'N';
  double one = 1;
  const std::array<void*, 13> arguments{&plain, &plain,   &order, &order, &order,   &one,  a.data(),
                                        &order, a.data(), &order, &one,   c.data(), &order};
  using pointer = void*;
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int round = 0; round < 40; ++round) {
    const auto start = std::chrono::steady_clock::now();
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      invoke<2, decltype(void(I), pointer())...>(dgemm, arguments.data());
    }(std::make_index_sequence<arguments.size()>());
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return 2.0 * side * side * side / std::max(least.count(), 1e-6);
}

} // namespace

void* binding::library() const noexcept {
  if (handle) return handle;
  if (const auto provider = detail::object_holding(function)) handle = open_loaded(provider->path);
  return handle;
}

const binding& bind(entry_point& entry, const void* caller) noexcept {
  void* const function = definition_search(entry).find(caller);
  const std::optional<detail::loaded_object> provider = detail::object_holding(function);
  if (!provider) {
    stop_at(entry, "but has no library that defines it; link its own library after ours, with "
                   "-Wl,--no-as-needed before that");
  }
  // Generated code is in no object.
  constexpr std::uintptr_t page = 4096;
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(caller) / page * page;
  const std::optional<detail::loaded_object> object = detail::object_holding(caller);
  auto* const made =
      new binding{.callers = object ? object->memory : detail::address_range{start, start + page},
                  .caller = object ? caller : nullptr,
                  .function = function,
                  .width = width_of(function, entry.symbol),
                  .thread_count = thread_count_of(function, entry.symbol),
                  .is_internal = provider->memory.contains(caller),
                  .next = entry.bindings.load(),
                  .older = newest_binding.load()};
  while (!newest_binding.compare_exchange_weak(made->older, made)) {
  }
  if (!came_with_program(&entry)) made->library();
  dlerror(); // The program is not to find our failed searches there.
  // Threads that race here list the same thing twice, which does no harm.
  while (!entry.bindings.compare_exchange_weak(made->next, made)) {
  }
  return *made;
}

double core_rate(const entry_point& entry, const binding& real) noexcept {
  if (real.rate == 0) real.rate = rate_of(dgemm_beside(entry, real));
  return real.rate;
}

double core_rate_of_kernels(const entry_point& entry, const binding& real, void* module) noexcept {
  if (real.own_rate == 0) {
    void* const global = next_definition(QUIESCE_BLAS_PREFIX "dgemm_");
    const double own = rate_of(global ? global : dlsym(module, QUIESCE_BLAS_PREFIX "dgemm_"));
    // The threads of a BLAS that has just been loaded spin, and may slow this core down.
    const double theirs = rate_of(dgemm_beside(entry, real));
    real.own_rate = theirs == 0 ? own : own / theirs * core_rate(entry, real);
  }
  return real.own_rate;
}

bool kernels_lack_locks(void* module) noexcept {
  void* found = dlsym(RTLD_DEFAULT, QUIESCE_BLAS_PREFIX "openblas_get_parallel");
  if (!found) found = dlsym(module, QUIESCE_BLAS_PREFIX "openblas_get_parallel");
  return found && reinterpret_cast<int (*)()>(found)() == 0;
}

bool kernels_would_be_wide() noexcept {
  const auto find = [](const char* plain) {
    return dlsym(RTLD_DEFAULT, std::string(QUIESCE_BLAS_PREFIX).append(plain).c_str());
  };
  return width_by(find) == integer_width::wide;
}

} // namespace quiesce::drop_in

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
  using namespace quiesce::drop_in;
  // Other callers may have been given the same function.
  for (const binding* each = newest_binding; each; each = each->older) each->library();
  const int status = close_library(handle);
  forget_unloaded_callers();
  forget_closed_objects();
  return status;
}
