#include "engine/cluster/remote_errors.hpp"

#include "base/loader/plugins.hpp"
#include "engine/cluster/control_messages.hpp"
#include <quiesce/error.hpp>
#include <quiesce/error_type.hpp>

#include <fmt/format.h>

#include <mutex>
#include <ranges>

namespace quiesce::detail {
namespace {

constexpr std::size_t most_remembered = 256;
constexpr std::size_t longest_message = 65536;

template <class Error> error_type type_for(const char* name) {
  return {
      name,
      [](const std::exception& error, packer& out) {
        if constexpr (!std::is_same_v<Error, std::exception>) {
          if (!dynamic_cast<const Error*>(&error)) return false;
        }
        out(std::string(std::string_view(error.what()).substr(0, longest_message)));
        return true;
      },
      [](const std::string& origin, unpacker& in) {
        std::string message;
        in(message);
        using rebuilt = std::conditional_t<std::is_base_of_v<error, Error>, Error, remote_error>;
        return std::make_exception_ptr(rebuilt(origin.empty() ? message : origin + ": " + message));
      }};
}

struct known_types {
  std::mutex mutex;
  std::vector<error_type> all{
      type_for<std::exception>("other"),       type_for<usage_error>("usage"),
      type_for<deadlock_error>("deadlock"),    type_for<out_of_memory>("memory"),
      type_for<device_error>("device"),        type_for<cancelled_error>("cancelled"),
      type_for<divergence_error>("divergence")};
};

known_types& types() {
  static auto* const instance = new known_types; // Never destroyed: errors travel during exit.
  return *instance;
}

/// False also if the program's function throws, which leaves the error to the next type.
bool describes(const error_type& type, const std::exception& error, packer& out) noexcept try {
  return type.describe(error, out);
} catch (...) {
  return false;
}

/// Null if this rank does not know the type, or cannot make the error.
std::exception_ptr rebuild_error(const std::string& name, const std::string& origin,
                                 unpacker& in) noexcept try {
  const std::lock_guard lock(types().mutex);
  const auto type = std::ranges::find(types().all, name, &error_type::name);
  return type == types().all.end() ? nullptr : type->rebuild(origin, in);
} catch (...) {
  return nullptr;
}

void describe_error(const std::exception& error, packer& out) {
  const std::lock_guard lock(types().mutex);
  for (const error_type& type : std::views::reverse(types().all)) {
    if (packer details; describes(type, error, details)) {
      // For a rank that does not know the type.
      out(type.name, std::string(std::string_view(error.what()).substr(0, longest_message)));
      return out.write(details.take());
    }
  }
}

} // namespace

void add_error_type(error_type type, location where) {
  if (!pin_library(where.file))
    refuse("an error type is registered by a library that is being unloaded");
  type.name.insert(0, "registered "); // So that it cannot take the name of one of ours.
  const std::lock_guard lock(types().mutex);
  std::erase_if(types().all, [&](const error_type& each) { return each.name == type.name; });
  types().all.push_back(std::move(type));
}

void error_codec::remember(const handle<failure>& cause, std::vector<handle<failure>>& dropped) {
  const auto [entry, is_new] = known_.try_emplace(text_of(cause->encoded), cause);
  if (!is_new) {
    // It came back after it had been forgotten. A collective call has to return the same object
    // that was contributed.
    if (entry->second.get() != cause.get()) dropped.push_back(std::exchange(entry->second, cause));
    return;
  }
  by_age_.push_back(entry);
  if (by_age_.size() <= most_remembered) return;
  dropped.push_back(std::move(known_.extract(by_age_.front()).mapped()));
  by_age_.pop_front();
}

std::vector<std::byte> error_codec::encode(const handle<failure>& cause,
                                           std::vector<handle<failure>>& dropped) {
  std::call_once(cause->encoding, [&] {
    packer out;
    out(rank_, ++last_number_,
        cause->origin.empty() ? std::string()
                              : fmt::format("on rank {}, {}", rank_, cause->origin));
    try {
      std::rethrow_exception(cause->exception);
    } catch (const std::exception& error) {
      describe_error(error, out);
    } catch (...) {
      describe_error(std::runtime_error(message_of(cause->exception)), out);
    }
    cause->encoded = out.take();
  });
  remember(cause, dropped);
  return cause->encoded;
}

handle<failure> error_codec::decode(std::span<const std::byte> bytes,
                                    std::vector<handle<failure>>& dropped) {

  if (const auto found = known_.find(text_of(bytes)); found != known_.end()) return found->second;
  unpacker in(bytes);
  int rank = 0;
  std::uint64_t number = 0;
  std::string origin;
  std::string name;
  std::string message;
  in(rank, number, origin, name, message);
  std::exception_ptr error = rebuild_error(name, origin, in);
  if (!error) error = std::make_exception_ptr(remote_error(origin + ": " + message));
  handle<failure> cause = make_failure(error, origin);
  cause->seen = true;
  cause->remote = true;
  std::call_once(cause->encoding, [&] { cause->encoded.assign(bytes.begin(), bytes.end()); });
  remember(cause, dropped);
  return cause;
}

} // namespace quiesce::detail
