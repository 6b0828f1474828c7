cmake_minimum_required(VERSION 3.20...4.0)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX REPLACE "version = \"(.*)\"" "\\1" version "${version}")
string(REGEX MATCH "^[0-9]+(\\.[0-9]+)*" release "${version}")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug and so on")
project(edgefold VERSION ${release} LANGUAGES CXX)

option(EDGEFOLD_PYTHON "Build and install the Python module, in place of the C++ package" ON)
option(EDGEFOLD_TESTS "Build the C++ tests by default, and register them with CTest" OFF)
option(EDGEFOLD_WERROR "Treat compiler warnings as errors" OFF)
option(EDGEFOLD_CHECK_SYMBOLS "Fail if AVX kernels export shared symbols" ${EDGEFOLD_WERROR})
option(EDGEFOLD_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

include(GNUInstallDirs)

# The suffixes are where the PyPI packages cmeel-eigen and pythran keep these headers.
find_package(Eigen3 3.4 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_path(XSIMD_DIR xsimd/xsimd.hpp HINTS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH
  PATH_SUFFIXES pythran REQUIRED)
file(STRINGS ${XSIMD_DIR}/xsimd/config/xsimd_config.hpp xsimd_major REGEX "define XSIMD_VERSION_MAJOR")
string(REGEX MATCH "[0-9]+" xsimd_major "${xsimd_major}")
if(xsimd_major LESS 13)
  message(FATAL_ERROR "edgefold needs xsimd 13 or later, and ${XSIMD_DIR} has ${xsimd_major}. "
    "Set XSIMD_DIR to the folder that holds a newer xsimd/; docs/cpp.md says where to get one.")
endif()
find_package(OpenMP)
find_package(Threads REQUIRED)

# NaN marks missing data, so -ffast-math is out; these two flags only free the vectoriser.
set(common_flags -fno-math-errno -fno-trapping-math)
# Lanes past the end hold anything. Vector integers wrap, and so must xsimd's scalar stand-ins.
# Their tables hold both integers and floats.
set(kernel_flags -fwrapv -fno-strict-aliasing)
set(avx2_flags -mavx2 -mfma -mpopcnt)
set(avx512_flags -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mavx512vnni
  -mfma -mpopcnt)
if(NOT MSVC)
  list(PREPEND common_flags -Wall -Wextra -Wshadow $<$<BOOL:${EDGEFOLD_WERROR}>:-Werror>)
else()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    foreach(flags common_flags kernel_flags avx2_flags avx512_flags)
      list(TRANSFORM ${flags} PREPEND /clang:)
    endforeach()
  else()
    set(common_flags /fp:precise /wd4244 /wd4267 /wd4305)  # as GCC, silent on narrowing
    set(kernel_flags "")
    set(avx2_flags /arch:AVX2)
    set(avx512_flags /arch:AVX512)
  endif()
  list(APPEND common_flags /W3 /permissive- /utf-8 /bigobj /Zc:__cplusplus
    -D_CRT_SECURE_NO_WARNINGS $<$<BOOL:${EDGEFOLD_WERROR}>:/WX>)
endif()

add_library(edgefold_options INTERFACE)
target_include_directories(edgefold_options INTERFACE cpp/src cpp)
target_compile_options(edgefold_options INTERFACE ${common_flags})
if(EDGEFOLD_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  # Checking every inlined reference of Eigen and xsimd makes the build tens of times slower, and
  # AddressSanitizer sees the accesses that matter.
  target_compile_options(edgefold_options INTERFACE ${sanitizers} -O1 -g1
    -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr -fno-sanitize-address-use-after-scope)
  target_link_options(edgefold_options INTERFACE ${sanitizers})
endif()

# What code that sees the private headers needs, other than the kernels.
add_library(edgefold_private INTERFACE)
target_link_libraries(edgefold_private INTERFACE edgefold_options Eigen3::Eigen)
# Eigen's own threads would make sums depend on the thread count.
target_compile_definitions(edgefold_private INTERFACE EIGEN_DONT_PARALLELIZE)

file(GLOB manifolds CONFIGURE_DEPENDS python/edgefold/data/*.npz)
list(FILTER manifolds EXCLUDE REGEX "denoise_manifold")  # only Python offers it
add_custom_command(OUTPUT embedded.cpp DEPENDS ${manifolds} cpp/cmake/embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DARCHIVES=${manifolds}" -DOUTPUT=${PROJECT_BINARY_DIR}/embedded.cpp
    -P ${PROJECT_SOURCE_DIR}/cpp/cmake/embed.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
list(FILTER sources EXCLUDE REGEX "\\.simd\\.cpp$")
add_library(edgefold STATIC ${sources} ${PROJECT_BINARY_DIR}/embedded.cpp)
add_library(edgefold::edgefold ALIAS edgefold)
set_target_properties(edgefold PROPERTIES UNITY_BUILD OFF)
target_compile_features(edgefold PUBLIC cxx_std_17)
target_include_directories(edgefold PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(edgefold PRIVATE $<BUILD_INTERFACE:edgefold_private> Threads::Threads)
if(OpenMP_CXX_FOUND)
  target_link_libraries(edgefold PRIVATE OpenMP::OpenMP_CXX)
endif()

# The hot loops are one source, compiled once for each instruction set and chosen at run time.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS cpp/src/*.simd.cpp)
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  set_target_properties(kernels_${isa} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(kernels_${isa} SYSTEM PRIVATE ${XSIMD_DIR})
  target_compile_options(kernels_${isa} PRIVATE ${kernel_flags} ${${isa}_flags})
  target_link_libraries(kernels_${isa} PRIVATE edgefold_options)
  target_sources(edgefold PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
  target_compile_definitions(kernels_${isa} PRIVATE EDGEFOLD_KERNEL_ISA=${isa})
endfunction()

add_kernels(baseline)
include(CheckCXXSymbolExists)
if(MSVC)
  check_cxx_symbol_exists(_M_X64 "" EDGEFOLD_X86)
else()
  check_cxx_symbol_exists(__x86_64__ "" EDGEFOLD_X86)
endif()
if(EDGEFOLD_X86)
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    message(FATAL_ERROR "GCC for Windows misaligns AVX registers on the stack. Use Clang.")
  endif()
  add_kernels(avx2)
  add_kernels(avx512)
  if(EDGEFOLD_CHECK_SYMBOLS AND NOT MSVC)  # which has no nm
    add_custom_command(TARGET edgefold PRE_LINK VERBATIM COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
      "-DOBJECTS=$<TARGET_OBJECTS:kernels_avx2>;$<TARGET_OBJECTS:kernels_avx512>"
      -P ${PROJECT_SOURCE_DIR}/cpp/cmake/check_symbols.cmake)
  endif()
endif()

if(EDGEFOLD_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 3 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE edgefold::edgefold edgefold_private)
  target_compile_definitions(_core PRIVATE "EDGEFOLD_VERSION=\"${version}\"")
  # With CMAKE_UNITY_BUILD, as pip builds, the bindings parse and instantiate pybind11 only once.
  set_target_properties(_core PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS _core DESTINATION edgefold)
else()
  include(CMakePackageConfigHelpers)
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/edgefold)
  configure_file(cpp/cmake/edgefoldConfig.cmake.in edgefoldConfig.cmake @ONLY)
  write_basic_package_version_file(edgefoldConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(TARGETS edgefold EXPORT edgefoldTargets)
  install(EXPORT edgefoldTargets NAMESPACE edgefold:: DESTINATION ${package})
  install(FILES ${PROJECT_BINARY_DIR}/edgefoldConfig.cmake
    ${PROJECT_BINARY_DIR}/edgefoldConfigVersion.cmake DESTINATION ${package})
  install(DIRECTORY cpp/include/ TYPE INCLUDE)
endif()

# Without EDGEFOLD_TESTS, the tests are built only when asked for by name.
file(GLOB test_sources CONFIGURE_DEPENDS cpp/tests/*.cpp)
list(FILTER test_sources EXCLUDE REGEX "\\.simd\\.cpp$")
add_executable(edgefold_tests ${test_sources})
set_target_properties(edgefold_tests PROPERTIES UNITY_BUILD OFF)
target_link_libraries(edgefold_tests PRIVATE edgefold::edgefold edgefold_private)
if(EDGEFOLD_TESTS)
  enable_testing()
  add_test(NAME edgefold_tests COMMAND edgefold_tests)
else()
  set_target_properties(edgefold_tests PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# Tests of vector code are compiled as the kernels are.
file(GLOB vector_tests CONFIGURE_DEPENDS cpp/tests/*.simd.cpp)
foreach(isa baseline avx2 avx512)
  if(TARGET kernels_${isa})
    add_library(tests_${isa} OBJECT EXCLUDE_FROM_ALL ${vector_tests})
    set_target_properties(tests_${isa} PROPERTIES UNITY_BUILD OFF)
    foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS LINK_LIBRARIES)
      get_target_property(value kernels_${isa} ${property})
      set_property(TARGET tests_${isa} PROPERTY ${property} ${value})
    endforeach()
    target_include_directories(tests_${isa} SYSTEM PRIVATE ${XSIMD_DIR})
    target_link_libraries(edgefold_tests PRIVATE tests_${isa})
  endif()
endforeach()
