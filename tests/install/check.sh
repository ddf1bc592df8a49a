#!/usr/bin/env bash
# Installs the build, moves the prefix, and builds and runs examples against it from outside: once
# with find_package and once with pkg-config.
set -euxo pipefail
cmake=$1 compiler=$2 build=$3 examples=$4 has_linalg=$5 has_command=$6
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$cmake" --install "$build" --prefix "$work/first"
mv first moved
programs=(axpy:quiesce:quiesce)
[ "$has_linalg" != ON ] || programs+=(cholesky:linalg:quiesce-linalg)
[ "$has_command" != ON ] || moved/bin/quiesce bench -o posv -n 200 --check

printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(user CXX)' \
  'find_package(quiesce 0.1 REQUIRED)' >CMakeLists.txt
PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name quiesce.pc)")
export PKG_CONFIG_PATH
for program in "${programs[@]}"; do
  IFS=: read -r name target module <<<"$program"
  cp "$examples/$name.cpp" .
  echo "add_executable($name $name.cpp)" >>CMakeLists.txt
  echo "target_link_libraries($name quiesce::$target)" >>CMakeLists.txt
  # shellcheck disable=SC2046
  "$compiler" -std=c++20 "$name.cpp" $(pkg-config --cflags --libs "$module") -o by_pkg_config
  ./by_pkg_config
done

"$cmake" -G Ninja -S . -B user -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_CXX_COMPILER="$compiler"
"$cmake" --build user
for program in "${programs[@]}"; do "user/${program%%:*}"; done
