# Writes a C++ source that defines embedded_arrays() of api/embedded.hpp, from .npz files.
#
#   cmake "-DARCHIVES=a.npz;b.npz" -DOUTPUT=embedded.cpp -P embed.cmake

set(scratch "${OUTPUT}.arrays")
set(definitions "")
set(entries "")
set(count 0)
string(REPEAT "[0-9a-f]" 64 line_of_hex)
foreach(archive IN LISTS ARCHIVES)
  get_filename_component(file "${archive}" NAME_WLE)
  file(REMOVE_RECURSE "${scratch}")
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${scratch}")
  file(GLOB members "${scratch}/*.npy")
  foreach(member IN LISTS members)
    get_filename_component(name "${member}" NAME_WLE)

    # Version 1.0 of .npy: 8 bytes of magic, the header's length in 2, the header, and the values.
    file(READ "${member}" start LIMIT 10 HEX)
    if(NOT start MATCHES "^934e554d50590100(..)(..)$")
      message(FATAL_ERROR "${name} in ${archive} is not in version 1.0 of the .npy format")
    endif()
    math(EXPR header_bytes "0x${CMAKE_MATCH_2}${CMAKE_MATCH_1}")
    file(READ "${member}" header OFFSET 10 LIMIT ${header_bytes})
    if(NOT header MATCHES "'descr': '[<|]([^']+)', 'fortran_order': False, 'shape': \\(([0-9, ]*)\\)")
      message(FATAL_ERROR "${name} in ${archive} must be row-major and little-endian: ${header}")
    endif()
    set(dtype "${CMAKE_MATCH_1}")
    set(shape "${CMAKE_MATCH_2}")

    math(EXPR offset "10 + ${header_bytes}")
    file(READ "${member}" hex OFFSET ${offset} HEX)
    string(REGEX REPLACE "${line_of_hex}" "\\0\n" hex "${hex}")
    string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${hex}")
    math(EXPR count "${count} + 1")
    # The last 0 is there because C++ has no empty arrays.
    string(APPEND definitions "static const unsigned char array${count}[] = {\n${bytes}0};\n")
    string(APPEND entries
      "  {\"${file}\", \"${name}\", \"${dtype}\", {${shape}}, array${count}, sizeof array${count} - 1},\n")
  endforeach()
endforeach()
file(REMOVE_RECURSE "${scratch}")

file(WRITE "${OUTPUT}" "// Written by embed.cmake.
#include \"api/embedded.hpp\"
namespace edgefold::api {
${definitions}
const std::vector<EmbeddedArray>& embedded_arrays() {
static const std::vector<EmbeddedArray> arrays{
${entries}};
return arrays;
}
}
")
