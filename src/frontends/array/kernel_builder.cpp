#include "frontends/array/kernel_builder.hpp"

#include "frontends/array/cpu/passes.hpp"
#include "frontends/array/cuda/gpu.hpp"
#include "frontends/array/sharing.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace quiesce::arrays {
namespace {

/// The dimensions from the outermost in, for `strides` to be walked through in order.
dims outermost_first(const dims& strides) {
  dims order;
  for (std::int64_t d = 0; std::cmp_less(d, strides.size()); ++d) {
    order.push_back(d);
    const auto step = [&](std::int64_t of) { return std::abs(strides[std::size_t(of)]); };
    for (std::int64_t* at = &order.back(); at != order.data() && step(at[-1]) < step(d); --at)
      std::swap(at[-1], at[0]);
  }
  return order;
}

/// Where a view lies: in the address space if the storage is exposed, and else within that.
byte_range bytes_of(const storage& store, const layout& view) noexcept {
  const auto base = reinterpret_cast<std::intptr_t>(store.address());
  const byte_range within = view.extent();
  return {base + within.first, base + within.last};
}

/// Whether the pass takes about as long as waking a worker and waiting for it. A single worker
/// could not share it out, so a longer one then counts too.
bool is_short_pass(const kernel& work, std::int64_t elements) {
  if (elements <= worth_a_core) return true;
  const std::int64_t most = globals().rt.threads() > 1 ? 1 << 18 : 1 << 22;
  return elements <= most / cpu::cost_of_element(work);
}

} // namespace

kernel_builder::kernel_builder(const dims& shape, const device& place, std::string_view name,
                               std::optional<location> where)
    : place_(place), task_(place, name, where) {
  made_.shape = shape;
  add_operand(nullptr, {}, true); // The output.
}

std::uint8_t kernel_builder::emit(instruction next) {
  auto& code = made_.code;
  const auto same = std::ranges::find(code, next);
  const auto number = static_cast<std::uint8_t>(same - code.begin());
  if (same == code.end()) code.push_back(next);
  return number;
}

std::uint8_t kernel_builder::add_operand(storage* store, const layout& view, bool is_table) {
  for (const source& each : sources_) {
    if (store && each.store == store && each.is_table == is_table && *each.view == view)
      return static_cast<std::uint8_t>(&each - sources_.data());
  }
  const dims& shape = made_.shape;
  for (std::size_t d = 0; d < shape.size(); ++d)
    made_.strides.push_back(is_table ? 0 : view.stride_within(shape, d));
  made_.operands.push_back({no_slot, view.offset});
  sources_.push_back({store, &view, is_table});
  return static_cast<std::uint8_t>(sources_.size() - 1);
}

std::uint8_t kernel_builder::convert(std::uint8_t value, dtype to) {
  const dtype from = made_.code[value].type;
  if (from == to) return value;
  if (!converts_directly(from, to)) return convert(convert(value, dtype::float32), to);
  return to == dtype::boolean ? is_nonzero(value) : emit({op::copy, to, from, 0, {value}});
}

std::uint8_t kernel_builder::is_nonzero(std::uint8_t value) {
  const dtype from = made_.code[value].type;
  return emit({op::not_equal, dtype::boolean, from, 0, {value, add_constant({}, from)}});
}

/// The instructions count on a true bool being 1, and other libraries take any byte but 0 as true.
std::uint8_t kernel_builder::normalise(std::uint8_t value, const array& origin) {
  if (origin.type != dtype::boolean) return value;
  return origin.store->has_foreign_bytes || origin.store->is_shared() ? is_nonzero(value) : value;
}

std::uint8_t kernel_builder::add_constant(const element& value, dtype type) {
  made_.constants.push_back(value);
  return emit(
      {op::constant, type, type, static_cast<std::uint8_t>(made_.constants.size() - 1), {}});
}

std::uint8_t kernel_builder::add_view(const term& operand) {
  const array& view = operand.view;
  if (!view.store) return add_constant(operand.constant, view.type);
  if (const expression* const behind = view.store->deferred()) {
    const dtype whole = behind->result.type;
    if (whole == view.type) return add(*behind);
    const op part = view.offset % size_of(whole) == 0 ? op::real : op::imag;
    return emit({part, view.type, whole, 0, {add(*behind)}});
  }
  const std::uint8_t from = add_operand(view.store.get(), view, false);
  return normalise(emit({op::load, view.type, view.type, from, {}}), view);
}

std::uint8_t kernel_builder::add(const term& operand) {
  return convert(add_view(operand), operand.as);
}

std::uint8_t kernel_builder::add(const expression& root) {
  if (const auto known = std::ranges::find(known_, &root, &known_result::of);
      known != known_.end()) {
    return known->value;
  }
  const dtype type = computed_in(root.code, root.result.type);
  instruction next{root.code, type, type, 0, {}};
  std::size_t count = 0;
  for (const term& each : root.terms()) {
    if (each.is_table) {
      next.source = add_operand(each.view.store.get(), each.view, true);
    } else if (root.code == op::position) {
      next.source = add_operand(nullptr, each.view, false);
    } else {
      next.values[count++] = convert(add(each), computed_in(root.code, each.as));
    }
  }
  if (root.code != op::where) next.from = computed_in(root.code, root.terms()[0].as);
  std::uint8_t value =
      root.code == op::copy ? next.values[0] : convert(emit(next), root.result.type);
  if (root.code == op::gather) value = normalise(value, root.terms().back().view);
  known_.push_back({&root, value});
  return value;
}

bool kernel_builder::is_disturbed_by(const array& target, bool in_step) const {
  const storage& written = *target.store;
  const byte_range changed = bytes_of(written, target);
  return std::ranges::any_of(sources_, [&](const source& each) {
    if (each.store != &written && !(each.store && each.store->address() && written.address()))
      return false;
    const byte_range used = bytes_of(*each.store, *each.view);
    if (used.last <= changed.first || changed.last <= used.first) return false;
    return !in_step || each.is_table || used.first != changed.first ||
           each.view->type != target.type || each.view->shape != target.shape ||
           each.view->strides != target.strides;
  });
}

/// Puts the dimensions in `order`, drops those of one element, and merges the neighbours that every
/// operand steps through evenly. The first `boundary` of `order` stay apart from the rest.
void kernel_builder::arrange(const dims& order, std::size_t boundary) {
  kernel& made = made_;
  const std::size_t operands = made.operands.size();
  dims shape;
  // For each merged dimension, its innermost part.
  small_vector<std::size_t, 4> innermost;
  made.fold.outer_rank = 0;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto d = static_cast<std::size_t>(order[i]);
    if (made.shape[d] == 1) continue;
    bool merges = shape.size() > (i < boundary ? 0 : made.fold.outer_rank);
    for (std::size_t k = 0; k < operands && merges; ++k)
      merges = made.strides_of(k)[innermost.back()] == made.strides_of(k)[d] * made.shape[d];
    if (!merges) {
      shape.push_back(1);
      innermost.push_back(d);
    }
    shape.back() *= made.shape[d];
    innermost.back() = d;
    if (i < boundary) made.fold.outer_rank = shape.size();
  }
  small_vector<std::int64_t, 8> strides;
  for (std::size_t k = 0; k < operands; ++k) {
    for (const std::size_t d : innermost) strides.push_back(made.strides_of(k)[d]);
    if (shape.empty()) strides.push_back(0);
  }
  if (shape.empty()) shape.push_back(1);
  made.shape = std::move(shape);
  made.strides = std::move(strides);
}

void kernel_builder::submit(const array& target, usage how) {
  const std::int64_t elements = product(made_.shape);
  if (elements == 0) return;
  sources_[0].store = target.store.get();
  made_.operands[0].offset = target.offset;
  for (std::size_t k = 0; k < sources_.size(); ++k) {
    storage* const store = sources_[k].store;
    if (!store) continue;
    // The running task may hold only a slice, and a kernel that names more cannot take its place.
    const usage mode = k == 0 ? how : usage::read;
    const layout& view = k == 0 ? target : *sources_[k].view;
    made_.operands[k].slot = is_held_by_running_task(*store)
                                 ? task_.use(*store, mode, view.extent())
                                 : task_.use(*store, mode);
    if (store->is_shared()) shared_.emplace_back(store);
  }
  // A short kernel is done here if it can be, unless an error would leave
  // half of it done, or come from a call that only needed a deferred result.
  may_fail_ = made_.may_fail();
  const bool may_run_here = !may_fail_ || elements <= brief_elements;
  const auto run_here = [this](const addresses& memory) { cpu::run_kernel(made_, memory); };
  if (may_run_here && is_short_pass(made_, elements) && task_.run_if_idle(run_here))
    return shared_.clear();
  if (is_gpu(place_)) {
    submitted_ = gpu::submit_kernel(task_, place_, made_);
    return;
  }
  submitted_ =
      task_.as_cpu_task(elements, [work = std::make_unique<const kernel>(std::move(made_))](
                                      const addresses& memory) { cpu::run_kernel(*work, memory); });
}

void kernel_builder::store(std::uint8_t value, const array& target) {
  made_.value = value;
  std::ranges::copy(target.strides, made_.strides.begin());
  arrange(outermost_first(target.strides), 0);
  // Shared memory is never declared as `write`: that would clear its poison, and let QUIESCE_CHECK
  // fill what another library has in it.
  submit(target, target.is_whole() && !target.store->is_shared() ? usage::write : usage::update);
}

void kernel_builder::scatter(std::uint8_t value, std::uint8_t offsets, const array& target,
                             std::optional<op> fold) {
  made_.output = fold ? sink::scatter_fold : sink::scatter;
  made_.fold.code = fold.value_or(op::add);
  made_.value = value;
  made_.offsets = offsets;
  arrange(outermost_first(dims(made_.shape.size(), 0)), 0);
  submit(target, usage::update);
}

fold_plan kernel_builder::plan_fold(std::uint8_t value, op code, std::uint64_t axes) {
  kernel& made = made_;
  made.output = sink::fold;
  made.value = value;
  made.fold.code = code;
  // How far the inputs move through memory, in all, for a step along each dimension.
  dims travel(made.shape.size(), 0);
  for (std::size_t k = 1; k < sources_.size(); ++k) {
    for (std::size_t d = 0; d < travel.size() && sources_[k].store; ++d)
      travel[d] += std::abs(made.strides_of(k)[d]);
  }
  const auto goes = [axes](std::int64_t d) { return (axes >> d & 1U) != 0; };
  const auto extent = [&made](std::int64_t d) { return made.shape[static_cast<std::size_t>(d)]; };
  dims kept;
  dims folded;
  fold_plan& plan = made.fold;
  for (std::int64_t d = 0; std::cmp_less(d, travel.size()); ++d) {
    (goes(d) ? plan.folded : plan.kept) *= extent(d);
    if (!goes(d)) kept.push_back(d);
  }
  bool innermost_stays = false;
  for (const std::int64_t d : outermost_first(travel)) {
    if (goes(d)) folded.push_back(d);
    if (extent(d) > 1) innermost_stays = !goes(d);
  }
  (is_gpu(place_) ? gpu::divide_fold : cpu::divide_fold)(plan, innermost_stays);
  if (is_ordered_fold(code, made.value_type())) plan.piece = plan.folded;
  dims order = plan.across ? folded : kept;
  const std::size_t boundary = order.size();
  for (const std::int64_t d : plan.across ? kept : folded) order.push_back(d);
  arrange(order, boundary);
  return plan;
}

void kernel_builder::fold(element identity, const array& output) {
  made_.fold.identity = identity;
  submit(output, usage::write);
}

/// Lets other libraries see the task's effect on memory that is shared with them. On the CPU that
/// is a wait for the task; on a GPU, their streams are made to wait.
void kernel_builder::sync_shared() {
  if (!is_gpu(place_)) return await(submitted_);
  for (const storage_ref& each : shared_) sync_shared_on_gpu(*each);
}

void kernel_builder::finish() {
  if (!shared_.empty()) sync_shared();
  if (may_fail_ && submitted_.status() == status::failed) submitted_.wait();
}

} // namespace quiesce::arrays
