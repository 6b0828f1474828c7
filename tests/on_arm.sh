#!/usr/bin/env bash
# Cross-compiles the C++ tests for 64-bit ARM, and runs them on the NEON kernels under QEMU.
#
#   tests/on_arm.sh [words in the names of tests]
#
# Needs Debian's g++-aarch64-linux-gnu and qemu-user.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/build_tools.sh

cmake -S . -B build/arm -G Ninja -DCMAKE_PREFIX_PATH="$tools" \
  -DEDGEFOLD_PYTHON=OFF -DEDGEFOLD_TESTS=ON \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CXX_FLAGS=-Wno-psabi
cmake --build build/arm
qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu build/arm/edgefold_tests "$@"
