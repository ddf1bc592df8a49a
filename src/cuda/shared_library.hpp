// Loads one of NVIDIA's libraries at run time, so that one build works with or without them.
// Header-only, because the back end and the linear algebra each load their own functions.
#pragma once

#include <quiesce/error.hpp>

#include <dlfcn.h>

#include <string>

namespace quiesce::cuda {

/// Never unloaded: the libraries keep threads and exit handlers of their own.
class shared_library {
public:
  /// Tries the loader's path, then the toolkit that this was built with. Throws `device_error`.
  explicit shared_library(std::string file) : file_(std::move(file)), handle_(open(file_)) {
    if (handle_) return;
    const std::string reason = dlerror();
    handle_ = open(QUIESCE_CUDA_LIBRARY_DIR "/" + file_);
    if (!handle_) throw device_error(reason);
  }

  template <class Function> Function* find(const char* name) const {
    void* const symbol = dlsym(handle_, name);
    if (!symbol) throw device_error(file_ + " is too old: it has no function " + name);
    return reinterpret_cast<Function*>(symbol);
  }

private:
  static void* open(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

  std::string file_;
  void* handle_;
};

} // namespace quiesce::cuda

#define QUIESCE_QUOTE_EXPANDED(text) #text
#define QUIESCE_QUOTE(text) QUIESCE_QUOTE_EXPANDED(text)

/// Declares a member that points to `function` of `library`, under the function's own name.
/// NVIDIA's headers map many names to versioned ones by macros, and this follows them.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_IMPORT(library, function)                                                          \
  decltype(&::function) function = (library).find<decltype(::function)>(QUIESCE_QUOTE(function))
// NOLINTEND(bugprone-macro-parentheses)
