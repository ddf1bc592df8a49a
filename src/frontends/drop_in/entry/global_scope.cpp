#include "frontends/drop_in/entry/global_scope.hpp"

#include "frontends/drop_in/entry/entry_point.hpp"

#include <sys/stat.h>

#include <algorithm>

namespace quiesce::drop_in {
namespace {

using file_identity = std::pair<dev_t, ino_t>;

std::optional<file_identity> identity_of(const std::string& path) noexcept {
  struct stat found{};
  if (path.find('/') == std::string::npos || stat(path.c_str(), &found) != 0) return {};
  return file_identity(found.st_dev, found.st_ino);
}

/// A call of `dlopen` with RTLD_GLOBAL, which may have failed. Never freed.
struct global_opening {
  std::optional<std::size_t> object_in(const detail::symbol_search& all) const {
    if (const auto found = all.named(file); found || !identity) return found;
    for (std::size_t i = 0; i < all.objects().size(); ++i) {
      if (identity_of(all.objects()[i].path) == identity) return i;
    }
    return {};
  }

  std::string file;
  std::optional<file_identity> identity;
  /// Where each object began that was loaded before; 0 once it has gone.
  std::vector<std::atomic<std::uintptr_t>> earlier;
  global_opening* older;
  /// Its object has been closed.
  std::atomic<bool> is_over{false};
};

constinit std::atomic<global_opening*> newest_opening{nullptr};

/// Newest first.
std::vector<global_opening*> openings_in_force() {
  std::vector<global_opening*> all;
  for (global_opening* each = newest_opening; each; each = each->older) {
    if (!each->is_over) all.push_back(each);
  }
  return all;
}

void note_global_opening(const char* file) {
  const detail::symbol_search all("");
  const auto is_repeated = [&](const global_opening* each) { return each->file == file; };
  if (all.named(file) && std::ranges::any_of(openings_in_force(), is_repeated)) return;
  auto* const made =
      new global_opening{.file = file,
                         .identity = identity_of(file),
                         .earlier = std::vector<std::atomic<std::uintptr_t>>(all.objects().size()),
                         .older = newest_opening};
  for (std::size_t i = 0; i < made->earlier.size(); ++i)
    made->earlier[i] = all.objects()[i].memory.low;
  while (!newest_opening.compare_exchange_weak(made->older, made)) {
  }
}

} // namespace

opener* note_opening(const char* file, int mode) noexcept {
  if (file && (mode & RTLD_GLOBAL) != 0) note_global_opening(file);
  // The C library comes before ours if only another library needs us.
  void* const next = next_definition("dlopen");
  return reinterpret_cast<opener*>(next ? next : dlsym(RTLD_DEFAULT, "dlopen"));
}

void forget_closed_objects() {
  if (!any_was_opened_globally()) return;
  const detail::symbol_search all("");
  std::vector<std::uintptr_t> starts;
  for (const auto& each : all.objects()) starts.push_back(each.memory.low);
  std::ranges::sort(starts);
  for (global_opening* const each : openings_in_force()) {
    if (!each->object_in(all)) each->is_over = true;
    for (std::atomic<std::uintptr_t>& start : each->earlier) {
      if (!std::ranges::binary_search(starts, start.load())) start = 0;
    }
  }
}

bool any_was_opened_globally() noexcept { return newest_opening != nullptr; }

std::optional<std::size_t> first_opened_globally(const detail::symbol_search& all,
                                                 std::span<const std::size_t> libraries) {
  std::optional<std::size_t> by_oldest;
  for (const global_opening* const each : openings_in_force()) {
    const std::optional<std::size_t> opened = each->object_in(all);
    if (!opened) continue;
    const std::vector<std::size_t> scope = all.scope_of(*opened);
    if (const auto found = std::ranges::find_first_of(scope, libraries); found != scope.end())
      by_oldest = *found;
  }
  return by_oldest;
}

std::optional<bool> became_global_after(const detail::symbol_search& all, std::size_t library,
                                        std::size_t caller) {
  std::optional<bool> by_oldest;
  for (const global_opening* const each : openings_in_force()) {
    const std::optional<std::size_t> opened = each->object_in(all);
    if (!opened || std::ranges::count(all.scope_of(*opened), library) == 0) continue;
    by_oldest = std::ranges::any_of(each->earlier, [&](const std::atomic<std::uintptr_t>& start) {
      return start == all.objects()[caller].memory.low;
    });
  }
  return by_oldest;
}

} // namespace quiesce::drop_in
