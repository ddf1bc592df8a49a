#include "frontends/sycl/attributes.hpp"

#include "frontends/sycl/queue.hpp"

#include <fmt/format.h>

#include <numeric>

namespace sycl::detail {
namespace {

constexpr std::array aspect_names{"cpu",
                                  "gpu",
                                  "accelerator",
                                  "custom",
                                  "emulated",
                                  "host_debuggable",
                                  "fp16",
                                  "fp64",
                                  "atomic64",
                                  "image",
                                  "online_compiler",
                                  "online_linker",
                                  "queue_profiling",
                                  "usm_device_allocations",
                                  "usm_host_allocations",
                                  "usm_atomic_host_allocations",
                                  "usm_shared_allocations",
                                  "usm_atomic_shared_allocations",
                                  "usm_system_allocations",
                                  "ext_oneapi_limited_graph",
                                  "ext_oneapi_graph"};
static_assert(aspect_names.size() == static_cast<std::size_t>(aspect::ext_oneapi_graph) + 1);

using sizes = std::span<const std::size_t>;

sizes group_sizes(const kernel_attributes& of) noexcept { return {of.group.data(), of.dimensions}; }

std::string spelt_out(sizes all) {
  std::string text;
  for (const std::size_t each : all) text += fmt::format("{}{}", text.empty() ? "" : " x ", each);
  return text;
}

/// Older code gives three sizes whatever its range, padded with ones at either end.
bool same_shape(sizes required, sizes given) {
  if (required.size() == given.size()) return std::ranges::equal(required, given);
  const auto without_ones = [](sizes all) {
    std::array<std::size_t, 3> left{};
    std::ranges::remove_copy(all, left.begin(), std::size_t{1});
    return left;
  };
  return without_ones(required) == without_ones(given);
}

} // namespace

void kernel_attributes::add(std::uint64_t code) noexcept {
  std::uint64_t payload = code >> attribute_kind_bits;
  switch (static_cast<attribute_kind>(code ^ (payload << attribute_kind_bits))) {
  case attribute_kind::work_group:
    for (dimensions = 0; payload != 0 && dimensions < 3; payload >>= attribute_size_bits)
      group[dimensions++] = payload & largest_attribute_size;
    std::ranges::reverse(std::span(group).first(dimensions));
    break;
  case attribute_kind::sub_group: sub_group = payload; break;
  case attribute_kind::aspects: aspects |= payload; break;
  }
}

std::string unmet_requirement(const kernel_attributes& required, const device& on) {
  for (std::size_t bit = 0; bit < aspect_names.size(); ++bit) {
    if ((required.aspects >> bit & 1U) != 0 && !on.has(static_cast<aspect>(bit)))
      return fmt::format("has device_has(aspect::{}), which the device lacks", aspect_names[bit]);
  }
  if (required.sub_group != 0 && required.sub_group != required.built_sub_group) {
    return fmt::format("has reqd_sub_group_size({}), but sub-groups have {} items unless the whole "
                       "program is built with another -DQUIESCE_SYCL_SUB_GROUP_SIZE",
                       required.sub_group, required.built_sub_group);
  }
  if (required.sub_group != 0 && gpu_of(on) && !info_of(on).has_sub_groups(required.sub_group))
    return fmt::format("has reqd_sub_group_size({}), which the device lacks", required.sub_group);
  const sizes group = group_sizes(required);
  if (std::accumulate(group.begin(), group.end(), std::size_t{1}, std::multiplies()) >
      max_group_size) {
    return fmt::format("has a reqd_work_group_size of {}, and the most is {} items",
                       spelt_out(group), max_group_size);
  }
  return {};
}

void command_group::check_attributes(const kernel_attributes& required, std::string_view kernel,
                                     std::span<const std::size_t> local) const {
  if (const std::string unmet = unmet_requirement(required, queue.target); !unmet.empty())
    refuse(errc::kernel_not_supported, fmt::format("has a kernel ({}) that {}", kernel, unmet));
  if (required.dimensions > 0 && !local.empty() && !same_shape(group_sizes(required), local)) {
    refuse(
        errc::nd_range,
        fmt::format("has work-groups of {}, but its kernel ({}) has a reqd_work_group_size of {}",
                    spelt_out(local), kernel, spelt_out(group_sizes(required))));
  }
}

} // namespace sycl::detail
