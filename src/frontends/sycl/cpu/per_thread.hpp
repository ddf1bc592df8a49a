// State that each thread has for itself, and that goes when the thread ends.
//
// A `thread_local` with a destructor will not do: its first use takes the dynamic loader's lock,
// which a plug-in holds while its constructors and destructors wait for their kernels.
#pragma once

#include <sycl/detail/common/exception.hpp>

#include <pthread.h>

#include <memory>
#include <utility>

namespace sycl::detail {

template <class T> class per_thread {
public:
  /// The first call on a thread makes it, default-initialised.
  static T& get() { return own ? *own : make(); }
  static T* if_made() noexcept { return own; }

private:
  static pthread_key_t make_key() {
    pthread_key_t key{};
    if (pthread_key_create(&key, [](void* /*kept*/) { delete std::exchange(own, nullptr); }) != 0)
      fail(errc::runtime, "the process has used up its keys for thread-specific data");
    return key;
  }
  [[gnu::noinline]] static T& make() {
    static const pthread_key_t key = make_key();
    auto made = std::make_unique_for_overwrite<T>();
    if (pthread_setspecific(key, made.get()) != 0) throw std::bad_alloc();
    return *(own = made.release());
  }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local T* own = nullptr;
};

} // namespace sycl::detail
