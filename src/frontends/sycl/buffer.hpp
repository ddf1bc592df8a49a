// What the copies of a buffer share.
#pragma once

#include <sycl/detail/memory/buffer.hpp>

#include <quiesce/runtime.hpp>

#include <atomic>

namespace sycl::detail {

class buffer_state {
public:
  buffer_state(buffer_source source, const property_list& list, location where);
  buffer_state(std::shared_ptr<buffer_state> whole, std::size_t offset, std::size_t bytes,
               location where);
  buffer_state(const buffer_state&) = delete;
  /// Waits only if the program's memory is involved.
  ~buffer_state();

  /// Chooses the memory at the first call, so that `set_final_data` can still keep commands off the
  /// program's own. `data` is valid from then on.
  void* open();
  /// As `open`, for an accessor.
  void* open_for(use_kind how);
  const quiesce::data<std::byte>& data() const noexcept { return data_; }

  /// On the host, once it is open.
  std::span<const std::byte> memory() const noexcept { return {memory_, source_.bytes}; }

  void set_final_copy(final_copy copy);
  void set_write_back(bool wanted);
  bool has_address(const void* address) const noexcept;
  /// What `update_host` has to run; empty if the program's memory is the buffer's.
  std::function<void()> host_update() const;

  const std::shared_ptr<buffer_state> parent;
  const property_values properties;
  /// Its number in the list for placeholders, or 0. It belongs to that list's lock.
  std::uint64_t listed_as = 0;

private:
  void choose_memory();
  void lend_own_memory();
  void finish();
  template <class Access, class LastUse>
  void end_with(const Access& access, LastUse last, bool waits);

  const location made_at_;
  const std::size_t offset_ = 0;
  buffer_source source_;

  /// Guards the choice of memory, and the three settings. The destructor needs no lock.
  std::mutex mutex_;
  std::atomic<bool> open_{false};
  bool writes_back_ = true;
  /// `final_copy_` replaces the program's memory as the destination.
  bool redirected_ = false;
  final_copy final_copy_;
  /// It has had an accessor that can write.
  std::atomic<bool> written_{false};

  quiesce::runtime* runtime_ = nullptr;
  std::byte* memory_ = nullptr;
  /// Null if `memory_` is the program's or the parent's.
  std::shared_ptr<void> own_memory_;
  quiesce::loan<std::byte> loan_;
  /// The loan, or a part of the parent's.
  quiesce::data<std::byte> data_;
};

} // namespace sycl::detail
