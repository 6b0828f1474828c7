#!/usr/bin/env bash
# Cross-compiles the C++ tests for 64-bit Windows with Clang, and runs them under Wine.
#
#   tests/on_windows.sh [words in the names of tests]
#
# Needs Debian's clang, lld, wine and, for its headers and libraries, g++-mingw-w64-x86-64-posix.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/build_tools.sh

target=x86_64-w64-mingw32
# Clang may otherwise choose the variant of MinGW that has no std::thread.
mingw=$(dirname "$($target-g++-posix -print-libgcc-file-name)")
includes="-nostdinc++ -isystem $mingw/include/c++ -isystem $mingw/include/c++/$target"
# Threads get the 1 MB of stack that Microsoft's linker would give them.
cmake -S . -B build/windows -G Ninja -DCMAKE_PREFIX_PATH="$tools" \
  -DEDGEFOLD_PYTHON=OFF -DEDGEFOLD_TESTS=ON -DEDGEFOLD_CHECK_SYMBOLS=ON \
  -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON -DCMAKE_SYSTEM_NAME=Windows \
  -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_COMPILER_TARGET=$target -DCMAKE_CXX_FLAGS="$includes" \
  -DCMAKE_EXE_LINKER_FLAGS="-fuse-ld=lld -static -pthread -L$mingw -Wl,--stack,1048576"
cmake --build build/windows
# The tests need neither .NET nor a browser, which a new Wine prefix would offer to download.
WINEPREFIX=$PWD/build/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" \
  wine build/windows/edgefold_tests.exe "$@"
