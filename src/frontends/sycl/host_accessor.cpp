// Acquires the host view behind a host accessor.
#include "frontends/sycl/buffer.hpp"
#include "frontends/sycl/errors.hpp"

#include <sycl/detail/memory/host_accessor.hpp>

namespace sycl::detail {

host_view_holder::host_view_holder(std::shared_ptr<buffer_state> target, use_kind how,
                                   location where)
    : target_(std::move(target)) {
  target_->open_for(how);
  const quiesce::data<std::byte>& data = target_->data();
  translated([&] {
    quiesce::runtime& runtime = quiesce::default_runtime();
    if (how == use_kind::read) {
      reading_ = runtime.acquire(quiesce::read(data), where);
    } else {
      writing_ = how == use_kind::update ? runtime.acquire(quiesce::update(data), where)
                                         : runtime.acquire(quiesce::write(data), where);
    }
  });
}

} // namespace sycl::detail
