# Fails if an object in OBJECTS exports anything but its kernel table. The linker keeps one copy of
# an inline function or a template, and an AVX-512 copy would crash other processors.
#
#   cmake -DNM=nm "-DOBJECTS=a.o;b.o" -P check_symbols.cmake

# Compilers add the others, for exceptions and for addresses on Windows; they hold no vector code.
set(allowed "_ZN8edgefold12kernel_table|__gxx_personality_v0|__clang_call_terminate|\\.refptr\\.")

foreach(object IN LISTS OBJECTS)
  execute_process(COMMAND "${NM}" -g --defined-only "${object}"
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]+" symbols "${listing}")
  list(FILTER symbols EXCLUDE REGEX "${allowed}")
  foreach(symbol IN LISTS symbols)
    message(SEND_ERROR "${object} exports a symbol that other code could share: ${symbol}")
  endforeach()
endforeach()
