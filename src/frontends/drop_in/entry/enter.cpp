// The way of every call: most go straight on to the program's library.
//
// This code has no exceptions and no clean-up for them. The program's `xerbla` may throw or jump
// through it, so a call with invalid arguments is passed on before anything is changed. Too little
// workspace is found later: a jump then leaves the thread's calls all to the program's library.
#include "frontends/drop_in/calls/stopwatch.hpp"
#include "frontends/drop_in/calls/workload.hpp"
#include "frontends/drop_in/entry/modules.hpp"
#include "frontends/drop_in/entry/offer.hpp"
#include "frontends/drop_in/entry/summary.hpp"

#include <cmath>

namespace quiesce::drop_in {
namespace {

/// Both are written once, as the library is loaded. Another library's constructor may call before
/// that, and is not taken.
constinit settings chosen;
constinit double least_to_look_at = HUGE_VAL;

/// The thread is inside a call that we have looked at, so its calls are steps of that one.
constinit thread_local bool is_in_call = false;

[[gnu::constructor]] void start() {
  chosen = read_settings();
  if (chosen.has_summary) keep_standard_error();
  least_to_look_at = chosen.has_summary ? -HUGE_VAL : chosen.large_volume();
}

[[gnu::destructor]] void finish() {
  if (chosen.has_summary) print_summary(chosen);
}

/// At least the call's volume. The low half of an integer is enough for that, whatever its width.
double bound_on_volume(const signature& form, argument_list given) noexcept {
  const auto size = [&](parameter name, double otherwise) -> double {
    return form.has(name) ? *static_cast<const std::int32_t*>(given[form.position(name)])
                          : otherwise;
  };
  const double n = size(parameter::n, 0);
  const double m = size(parameter::m, n);
  const double k = size(parameter::k, 0);
  return m * n * (form.what == routine::gemm ? k : std::max({m, n, k}));
}

double forward(const signature& form, const binding& real, argument_list given,
               const char* reason) {
  const steady::time_point start = steady::now();
  form.invoke(real.function, given);
  const double seconds = seconds_since(start);
  if (chosen.has_summary) count_forwarded(form.name, reason, seconds);
  return seconds;
}

void take_or_forward(const entry_point& entry, const binding& real, const arguments& given,
                     const decoded_call& found) {
  const steady::time_point start = steady::now();
  offer large(chosen, entry, real, given, found);
  const result done = large.make();
  if (done.refusal) {
    large.note_forwarded(forward(given.form(), real, given.list(), done.refusal));
  } else if (chosen.has_summary) {
    count_taken(given.form().name, done.where, seconds_since(start));
  }
}

[[gnu::noinline]] void look_at(const entry_point& entry, const binding& real, argument_list list) {
  const signature& form = *entry.form;
  const local_engine* const engine = loaded_local_engine();
  if (is_in_call || (engine && engine->is_worker())) return form.invoke(real.function, list);
  if (real.width == integer_width::unknown) {
    const bool is_large = bound_on_volume(form, list) >= chosen.large_volume();
    forward(form, real, list,
            is_large ? "the width of its library's integers is not known" : nullptr);
    return;
  }

  const arguments given(form, list, real.width == integer_width::wide);
  if (given.is_workspace_query()) return form.invoke(real.function, list);
  const decoded_call found = decode(given, real);
  const bool is_large = workload_of(found.made).volume >= chosen.large_volume();
  if (found.fault) {
    forward(form, real, list, is_large ? found.fault : nullptr);
    return;
  }
  is_in_call = true;
  if (is_large) {
    take_or_forward(entry, real, given, found);
  } else {
    forward(form, real, list, nullptr);
  }
  is_in_call = false;
}

} // namespace

void enter(entry_point& entry, argument_list arguments, const void* caller) {
  const binding& real = binding_for(entry, caller);
  if (bound_on_volume(*entry.form, arguments) >= least_to_look_at)
    return look_at(entry, real, arguments);
  entry.form->invoke(real.function, arguments);
}

} // namespace quiesce::drop_in
