#!/usr/bin/env bash
# Cross-compiles the core for 64-bit ARM, and tests its NEON kernels under emulation.
#
#   tests/on_arm.sh [pytest arguments]
#
# Needs Debian 12 with g++-aarch64-linux-gnu and qemu-user. All else is fetched into build/arm.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH
arm=$PWD/build/arm
version=3.11 # of Debian 12's Python

# With a state folder of its own, apt needs no root and leaves the system's packages alone.
fetch_python() {
  mkdir -p "$arm"/apt/{lists,archives}/partial
  touch "$arm/apt/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State="$arm/apt" -o Dir::State::status="$arm/apt/status" -o Dir::Cache="$arm/apt")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends \
    python$version libpython$version-dev libstdc++6 libgomp1
  for package in "$arm"/apt/archives/*.deb; do dpkg -x "$package" "$arm/root"; done
  # -0 makes this script sys.executable, so that child processes are emulated too.
  cat >"$arm/python" <<SCRIPT
#!/bin/sh
PYTHONHOME="$arm/root/usr" exec qemu-aarch64 -cpu cortex-a72 -L "$arm/root" -0 "\$0" \\
  "$arm/root/usr/bin/python$version" "\$@"
SCRIPT
  chmod +x "$arm/python"
}

fetch_wheels() {
  python3 -m venv "$arm/tools"
  "$arm/tools/bin/pip" install -q --no-deps cmake ninja pybind11 'cmeel-eigen<4' pythran
  "$arm/tools/bin/pip" install -q --upgrade --no-warn-conflicts --target "$arm/site" \
    --only-binary :all: --python-version $version \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    numpy pillow tifffile imagecodecs netpbmfile rich pytest hypothesis scipy scikit-{image,learn} \
    opencv-python-headless
}

build_package() {
  local tools
  tools=$("$arm/tools/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  PATH=$arm/tools/bin:$PATH
  cmake -S . -B "$arm/core" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DPython_EXECUTABLE="$arm/python" \
    -DCMAKE_CXX_FLAGS="-Wno-psabi -idirafter '$arm/root/usr/include'" \
    -DCMAKE_PREFIX_PATH="$tools" -Dpybind11_DIR="$tools/pybind11/share/cmake/pybind11"
  cmake --build "$arm/core"
  rm -rf "$arm/package"
  cmake --install "$arm/core" --prefix "$arm/package"
  cp -r python/edgefold "$arm/package"
}

if [[ ! -e $arm/fetched ]]; then
  fetch_python
  fetch_wheels
  touch "$arm/fetched"
fi
build_package
# By default, every test that runs once on each instruction set.
(($#)) || set -- -k baseline $(grep -lw isa tests/*/test_*.py)
PYTHONPATH=$arm/package:$arm/site "$arm/python" -m pytest "$@"
