# shellcheck shell=bash
# Sourced by the other scripts: installs the Debian or Ubuntu packages that are missing, and builds.
# All that it prints goes to standard error, so that a program's own output stays clean.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "quiesce: $*" >&2; }

# step TITLE LOG COMMAND...: prints one line. The command's output goes to build/LOG, and is shown
# only if it fails.
step() {
  local title=$1 log=$root/build/$2 start=$SECONDS
  shift 2
  mkdir -p "$(dirname "$log")"
  printf 'quiesce: %s ... ' "$title" >&2
  if "$@" >"$log" 2>&1; then
    echo "$((SECONDS - start)) s" >&2
  else
    echo failed >&2
    tail -n 100 "$log" >&2
    say "all of its output is in $log"
    return 1
  fi
}

apt_install() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update || echo "apt-get update failed; trying the lists at hand"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

# make_environment PYTHON FOLDER REQUIREMENT...: a virtual environment with those packages.
make_environment() {
  "$1" -m venv "$2" && "$2/bin/python" -m pip install --disable-pip-version-check "${@:3}"
}

# A need is PACKAGE:KIND:WHAT. It is met by whatever provides it, from a package or not.
is_met() {
  local kind=${1#*:} what=${1##*:}
  case ${kind%%:*} in
    command) command -v "$what" ;;
    header) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$what" | "${CXX:-c++}" -x c++ -E - ;;
    library) [[ $("${CXX:-c++}" -print-file-name="$what") = /* ]] ;;
    file) [ -e "$what" ] ;;
    module) python3 -c "import $what" || /usr/bin/python3 -c "import $what" ;;
  esac >/dev/null 2>&1
}

install_missing() {
  local need missing=()
  for need in "$@"; do
    is_met "$need" || missing+=("${need%%:*}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! command -v apt-get >/dev/null; then
    say "please install the equivalents of these Debian packages: ${missing[*]}"
    return 1
  fi
  if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    say "please run as root: apt-get install ${missing[*]}"
    return 1
  fi
  step "installing ${missing[*]}" install.log apt_install "${missing[@]}"
}

install_for_build() {
  install_missing g++:command:"${CXX:-c++}" cmake:command:cmake ninja-build:command:ninja \
    libfmt-dev:header:fmt/core.h libcli11-dev:header:CLI/CLI.hpp zlib1g-dev:header:zlib.h \
    libopenblas-dev:header:openblas_config.h liblapacke-dev:header:lapacke.h \
    opencl-c-headers:header:CL/cl.h libboost-context-dev:header:boost/context/fiber.hpp \
    nlohmann-json3-dev:header:nlohmann/json.hpp \
    libboost-dev:header:boost/container/small_vector.hpp libhwloc-dev:header:hwloc.h \
    libicu-dev:header:unicode/ucnv.h libarchive-dev:header:archive.h libcsv-dev:header:csv.h \
    libmatio-dev:header:matio.h
  if command -v nvidia-smi >/dev/null && ! command -v nvcc >/dev/null && [ ! -d /usr/local/cuda ]; then
    say "there is an NVIDIA driver but no CUDA toolkit; install version 12 or later to use the GPU"
  fi
}

# For SYCL on GPUs. Not every distribution has these, and all else works without them.
install_for_sycl_gpus() {
  command -v nvcc >/dev/null || [ -d /usr/local/cuda ] || return 0
  install_missing clang-22:command:clang++-22 clang-tools-22:file:/usr/lib/llvm-22/bin/clang-linker-wrapper \
    llvm-22:command:llvm-cxxfilt-22 libomp-22-dev:file:/usr/lib/llvm-22/lib/libomp.so ||
    { say "without clang 22, SYCL runs on the CPU only"; return 0; }
  if command -v nvidia-smi >/dev/null; then
    sycl_gpus=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader |
      sed -n 's/^\([0-9]*\)\.\([0-9]\)$/sm_\1\2/p' | sort -u | paste -sd';') || true
  fi
}

# Sets $python to an interpreter that can build and test the Python package. Debian 12 has neither
# nanobind nor NumPy 2, so unless the system's has them they go in a virtual environment.
install_for_python() {
  local suits='import nanobind, numpy, pytest, scikit_build_core, scipy_openblas32
assert hasattr(numpy, "astype")'
  install_missing python3-venv:module:ensurepip libsleef-dev:header:sleef.h ||
    say "the Python package goes without those"
  for python in "$root/build/python/bin/python" "$(command -v python3)"; do
    if "$python" -c "$suits" 2>/dev/null; then break; fi
    python=
  done
  if [ -z "$python" ]; then
    python=$root/build/python/bin/python
    step "installing nanobind, NumPy, pytest and other packages in build/python" install.log \
      make_environment python3 "$root/build/python" nanobind scikit-build-core scipy-openblas32 \
      'numpy>=2' pytest 'zarr>=3'
  fi
  install_missing python3-dev:file:"$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
}

# For the plug-in that turns SYCL's barrier kernels into loops.
install_for_sycl_loops() {
  install_missing clang-22:command:clang++-22 llvm-22-dev:file:/usr/lib/llvm-22/include/llvm/Pass.h ||
    say "without LLVM 22, SYCL's barriers use fibers on the CPU"
}

# For the tests of SYCL on OpenCL devices. Debian's PoCL takes no SPIR-V, and conda-forge's does.
install_for_spirv() {
  install_missing llvm-22:command:opt-22 spirv-tools:command:spirv-val || return 0
  spirv_drivers=$root/build/pocl/etc/OpenCL/vendors
  [ -d "$spirv_drivers" ] || ! command -v micromamba >/dev/null ||
    step "installing PoCL in build/pocl" install.log \
      micromamba create -y -p "$root/build/pocl" -c conda-forge pocl-cpu || true
  [ -d "$spirv_drivers" ] || spirv_drivers=
}

install_for_tests() {
  install_for_build
  install_for_sycl_loops
  install_for_sycl_gpus
  install_for_spirv
  install_missing libgtest-dev:header:gtest/gtest.h libgmock-dev:header:gmock/gmock.h \
    pkgconf:command:pkg-config python3-numpy:module:numpy python3-scipy:module:scipy \
    python3-pytest:module:pytest openmpi-bin:command:mpiexec libopenmpi-dev:command:mpicxx \
    iproute2:command:ip spin:command:spin git:command:git graphviz:command:dot \
    dpkg-dev:command:dpkg-shlibdeps file:command:file ccache:command:ccache gfortran:command:gfortran \
    pocl-opencl-icd:file:/etc/OpenCL/vendors/pocl.icd \
    libscalapack-openmpi-dev:library:libscalapack-openmpi.so
  local system
  system=/usr/lib/$("${CXX:-c++}" -print-multiarch)
  install_missing libblas-test:file:"$system/blas/xblat3d" liblapack-test:file:"$system/lapack/xlintstd" \
    scalapack-mpi-test:file:"$system/scalapack/openmpi-tests/xdlu"
  # Ubuntu's Chromium is a snap, which a test cannot count on.
  grep -q ^ID=ubuntu /etc/os-release || install_missing chromium:command:chromium
  install_for_python
}

# Clang's sanitizers take a third less time than those of g++, which work too.
install_for_sanitizers() {
  install_missing clang-22:command:clang++-22 libomp-22-dev:file:/usr/lib/llvm-22/lib/libomp.so \
    llvm-22:command:llvm-symbolizer-22 \
    libclang-rt-22-dev:file:/usr/lib/llvm-22/lib/clang/22/include/sanitizer/asan_interface.h
}

configure() {
  local options=() compiler=()
  if [[ $1 = ?san && -z ${CXX:-} ]] && install_for_sanitizers; then compiler=(CC=clang-22 CXX=clang++-22); fi
  [ "$1" = run ] || options+=(-DPython_EXECUTABLE="$python")
  [[ $1 != release || -z ${sycl_gpus:-} ]] || options+=(-DQUIESCE_SYCL_GPU="$sycl_gpus")
  [[ $1 != release || -z ${spirv_drivers:-} ]] || options+=(-DQUIESCE_TEST_SPIRV_DRIVERS="$spirv_drivers")
  step "configuring build/$1" "$1/configure.log" env "${compiler[@]}" cmake -S "$root" --preset "$1" "${options[@]}"
}

# build PRESET [TARGET...]
build() {
  local title="building in build/$1"
  [ -e "$root/build/$1/.ninja_log" ] || title+=", which takes a few minutes"
  configure "$1"
  step "$title" "$1/build.log" ninja -C "$root/build/$1" -j "$(nproc)" "${@:2}"
}
