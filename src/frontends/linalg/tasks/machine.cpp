#include "frontends/linalg/tasks/machine.hpp"

#include "frontends/linalg/cuda/kernels.hpp"

namespace quiesce::linalg {

machine describe(const runtime& owner) {
  machine host{.threads = static_cast<std::size_t>(owner.threads())};
  for (const device& place : owner.devices()) {
    if (place.kind != device_kind::cuda || !has_cublas()) continue;
    host.gpu_memory = host.gpus == 0 ? place.memory : std::min(host.gpu_memory, place.memory);
    ++host.gpus;
  }
  return host;
}

machine describe(const runtime& owner, const grid& ranks) {
  return is_distributed(ranks) ? internals::each_rank(ranks) : describe(owner);
}

machine describe_cpu(const runtime& owner, const grid& ranks) {
  return {.threads = is_distributed(ranks) ? internals::each_rank(ranks).threads
                                           : static_cast<std::size_t>(owner.threads())};
}

const device* pinned_device(const scope& in, const grid& ranks) {
  if (!internals::place(in) || is_distributed(ranks)) return nullptr;
  if (*internals::place(in) == 0) return &in.owner().cpu();
  const std::span<const device> all = in.owner().devices();
  if (std::cmp_greater_equal(*internals::place(in), all.size()))
    throw usage_error("a scope names a device that is not one of its runtime's");
  const device& place = all[static_cast<std::size_t>(*internals::place(in))];
  if (place.kind != device_kind::cpu && (place.kind != device_kind::cuda || !has_cublas()))
    throw device_error("linear algebra cannot run on " + place.name + ": it needs CUDA and cuBLAS");
  return &place;
}

machine limited_to(const runtime& owner, const grid& ranks, const device* place) {
  if (!place) return describe(owner, ranks);
  machine part = describe_cpu(owner, ranks);
  part.gpus = place->kind == device_kind::cpu ? 0 : 1;
  part.gpu_memory = part.gpus * place->memory;
  return part;
}

} // namespace quiesce::linalg
