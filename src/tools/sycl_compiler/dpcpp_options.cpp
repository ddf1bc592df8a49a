#include "tools/sycl_compiler/dpcpp_options.hpp"

#include <algorithm>
#include <map>

namespace quiesce::wrapper {
namespace {

std::string value_of(const std::string& option) { return option.substr(option.find('=') + 1); }

void add_target(dpcpp_options& found, const std::string& target) {
  // Code for `spir64` runs on any device, and so on the CPU.
  static const std::regex cpu("spir(64)?(_x86_64)?(-.*)?|native_cpu|x86_64.*");
  static const std::regex spirv("spirv(64)?(-.*)?|spir64_gen(-.*)?|intel_gpu_.*");
  static const std::regex nvidia("(nvidia_gpu_)?(sm_.*)");
  if (std::smatch parts; target.size() < 256 && std::regex_match(target, parts, nvidia)) {
    found.targets_nvidia = true;
    found.architectures.push_back(parts[2]);
  } else if (target.starts_with("nvptx") || target == "native") {
    found.targets_nvidia = true;
  } else if (matches(target, spirv)) {
    found.targets_spirv = true;
  } else if (!matches(target, cpu)) {
    found.other_targets.push_back(target);
  }
}

/// These may also come as the value of an option that passes them on. False for any other.
bool read_device_option(dpcpp_options& found, const std::string& word) {
  static const std::regex targets("(-fsycl-targets|--cuda-gpu-arch|--offload-arch)=.*");
  static const std::regex flush("-f(no-)?(gpu|cuda)-flush-denormals-to-zero|"
                                "-fdenormal-fp-math-f32=.*");
  if (matches(word, targets)) {
    for (const std::string& each : split(value_of(word), ",")) add_target(found, each);
  } else if (matches(word, flush)) {
    found.flushes_subnormals = !word.starts_with("-fno-") && !value_of(word).starts_with("ieee");
  } else {
    return false;
  }
  return true;
}

/// Those that tune DPC++'s own passes, or ask for what we do anyway.
bool has_no_effect(const std::string& word) {
  static const std::regex pattern(
      "-lsycl|-f(no-)?sycl(-.*)?|-sycl-std=.*|-Xsycl-target-.*|-Xs|-Xspirv-translator.*|"
      "-ftarget-.*|-fp-model(=.*)?|-(no-)?ipo|--gcc-toolchain=.*|--gcc-install-dir=.*|"
      "--rocm-path=.*|-W(no-)?(sycl-.*|incorrect-sub-group-size)");
  return matches(word, pattern);
}

/// False if it is not DPC++'s.
bool read(dpcpp_options& found, const words& option) {
  const std::string& word = option.front();
  if (word == "-fsycl" || word == "-fno-sycl") {
    found.is_sycl = word == "-fsycl";
  } else if (word.starts_with("--cuda-path=")) {
    found.cuda_path = value_of(word);
  } else if (word.starts_with("-Xsycl-target-backend")) {
    for (const std::string& each : split(option.back())) read_device_option(found, each);
  } else if (word.starts_with("-Xsycl-target-frontend") || word == "-Xarch_device") {
    const bool is_ours = word.find('=') == std::string::npos || value_of(word).starts_with("nv");
    for (const std::string& each : is_ours ? split(option.back()) : words()) {
      if (!read_device_option(found, each)) found.for_gpus.push_back({"-Xarch_device", each});
    }
  } else if (word == "-Xcuda-ptxas") {
    found.for_gpus.push_back(option);
  } else {
    return read_device_option(found, word == "-Xclang" ? option.back() : word) ||
           has_no_effect(word);
  }
  return true;
}

} // namespace

dpcpp_options take_dpcpp_options(std::vector<words>& all) {
  static const std::map<words, words> spellings{{{"-qopenmp"}, {"-fopenmp"}},
                                                {{"-fiopenmp"}, {"-fopenmp"}},
                                                {{"-qopenmp-simd"}, {"-fopenmp-simd"}},
                                                {{"-x", "Host"}, {"-march=native"}},
                                                {{"-x", "HOST"}, {"-march=native"}}};
  dpcpp_options found;
  std::erase_if(all, [&](const words& each) { return read(found, each); });
  for (words& each : all) {
    if (const auto other = spellings.find(each); other != spellings.end()) each = other->second;
  }
  return found;
}

} // namespace quiesce::wrapper
