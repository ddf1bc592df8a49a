# shellcheck shell=bash
# Sourced by the other scripts: installs the Debian or Ubuntu packages that are missing, and builds.
# All that it prints goes to standard error, so that a program's own output stays clean.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "quiesce: $*" >&2; }

# A need is PACKAGE:KIND:WHAT. It is met by whatever provides it, from a package or not.
is_met() {
  local kind=${1#*:} what=${1##*:}
  case ${kind%%:*} in
    command) command -v "$what" ;;
    header) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$what" | "${CXX:-c++}" -x c++ -E - ;;
    file) [ -e "$what" ] ;;
    module) python3 -c "import $what" || /usr/bin/python3 -c "import $what" ;;
  esac >/dev/null 2>&1
}

install_missing() {
  local need missing=() as_root=()
  for need in "$@"; do
    is_met "$need" || missing+=("${need%%:*}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! command -v apt-get >/dev/null; then
    say "please install the equivalents of these Debian packages: ${missing[*]}"
    return 1
  fi
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || { say "please run as root: apt-get install ${missing[*]}"; return 1; }
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_for_build() {
  install_missing g++:command:"${CXX:-c++}" cmake:command:cmake ninja-build:command:ninja \
    libfmt-dev:header:fmt/core.h libcli11-dev:header:CLI/CLI.hpp zlib1g-dev:header:zlib.h \
    libopenblas-dev:header:openblas_config.h liblapacke-dev:header:lapacke.h \
    opencl-c-headers:header:CL/cl.h libboost-context-dev:header:boost/context/fiber.hpp \
    nlohmann-json3-dev:header:nlohmann/json.hpp \
    libboost-dev:header:boost/container/small_vector.hpp libhwloc-dev:header:hwloc.h \
    libicu-dev:header:unicode/ucnv.h
  if command -v nvidia-smi >/dev/null && ! command -v nvcc >/dev/null && [ ! -d /usr/local/cuda ]; then
    say "there is an NVIDIA driver but no CUDA toolkit; install version 12 or later to use the GPU"
  fi
}

# For SYCL on GPUs. Not every distribution has these, and all else works without them.
install_for_sycl_gpus() {
  command -v nvcc >/dev/null || [ -d /usr/local/cuda ] || return 0
  install_missing clang-22:command:clang++-22 clang-tools-22:file:/usr/lib/llvm-22/bin/clang-linker-wrapper \
    llvm-22:command:llvm-cxxfilt-22 || { say "without clang 22, SYCL runs on the CPU only"; return 0; }
  export QUIESCE_TEST_SYCL_GPU_TOOLS=1
  if command -v nvidia-smi >/dev/null; then
    sycl_gpus=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader |
      sed -n 's/^\([0-9]*\)\.\([0-9]\)$/sm_\1\2/p' | sort -u | paste -sd';') || true
  fi
}

# Sets $python to an interpreter that can build and test the Python package. Debian 12 has neither
# nanobind nor NumPy 2, so unless the system's has them they go in a virtual environment.
install_for_python() {
  local suits='import nanobind, numpy, pytest, scikit_build_core; assert hasattr(numpy, "astype")'
  install_missing python3-venv:module:ensurepip libsleef-dev:header:sleef.h ||
    say "the Python package goes without those"
  for python in "$root/build/python/bin/python" "$(command -v python3)"; do
    if "$python" -c "$suits" 2>/dev/null; then break; fi
    python=
  done
  if [ -z "$python" ]; then
    say "installing nanobind, scikit-build-core, NumPy and pytest in build/python"
    python=$root/build/python/bin/python
    python3 -m venv "$root/build/python"
    "$python" -m pip install -q --disable-pip-version-check nanobind scikit-build-core 'numpy>=2' pytest >&2
  fi
  install_missing python3-dev:file:"$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
}

install_for_tests() {
  install_for_build
  install_for_sycl_gpus
  install_missing libgtest-dev:header:gtest/gtest.h libgmock-dev:header:gmock/gmock.h \
    pkgconf:command:pkg-config python3-numpy:module:numpy python3-scipy:module:scipy \
    python3-pytest:module:pytest openmpi-bin:command:mpiexec libopenmpi-dev:command:mpicxx \
    iproute2:command:ip spin:command:spin git:command:git graphviz:command:dot \
    dpkg-dev:command:dpkg-shlibdeps file:command:file \
    pocl-opencl-icd:file:/etc/OpenCL/vendors/pocl.icd
  # Ubuntu's Chromium is a snap, which a test cannot count on.
  grep -q ^ID=ubuntu /etc/os-release || install_missing chromium:command:chromium
  install_for_python
  # With PoCL there, a test that finds no OpenCL device has to fail rather than skip.
  export QUIESCE_TEST_OPENCL=${QUIESCE_TEST_OPENCL:-opencl:0}
}

configure() {
  local options=()
  if [ "$1" = release ]; then
    options=(-DQUIESCE_PYTHON=ON -DPython_EXECUTABLE="$python")
    [ -z "${sycl_gpus:-}" ] || options+=(-DQUIESCE_SYCL_GPU="$sycl_gpus")
  fi
  cmake -S "$root" --preset "$1" "${options[@]}"
}

# build PRESET [TARGET...]: the output is shown only if it fails.
build() {
  local preset=$1 log="$root/build/$1/build.log"
  shift
  mkdir -p "$root/build/$preset"
  [ -e "$root/build/$preset/build.ninja" ] || say "building in build/$preset, which takes a few minutes"
  if ! { configure "$preset" && ninja -C "$root/build/$preset" -j "$(nproc)" "$@"; } >"$log" 2>&1; then
    tail -n 100 "$log" >&2
    say "the build failed; all of its output is in $log"
    return 1
  fi
}
