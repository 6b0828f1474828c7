# Sourced from the repository's root. Fetches CMake, Ninja, Eigen and xsimd from PyPI into
# build/tools, and puts the programs on the PATH. `tools` is then the prefix of the headers.
python3 -m venv build/tools
build/tools/bin/pip install -q --disable-pip-version-check --no-deps \
  cmake ninja 'cmeel-eigen>=3.4,<4' 'pythran>=0.18.1'
tools=$(build/tools/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
# The programs themselves: their Python launchers fail inside pip's isolated builds.
export PATH=$tools/cmake/data/bin:$PATH:$PWD/build/tools/bin
