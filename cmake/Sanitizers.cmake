# Builds under sanitizers; see docs/reliability.md.

set(TACHYLITE_SANITIZE "" CACHE STRING "What to give to -fsanitize=, such as address,undefined")

if(NOT TACHYLITE_SANITIZE)
  # For what is loaded into other people's processes, or loads their drivers.
  set(TACHYLITE_STATIC_RUNTIME -static-libstdc++ -static-libgcc)
  set(TACHYLITE_NO_UNDEFINED LINKER:--no-undefined)
  return()
endif()

# A sanitizer's runtime lies in the program, and wraps the shared C++ runtime, so those two options are left empty.
add_compile_options(-fsanitize=${TACHYLITE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_link_options(-fsanitize=${TACHYLITE_SANITIZE})
add_compile_definitions(TACHYLITE_SANITIZED _GLIBCXX_ASSERTIONS)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # This check reads a mark before each function, and the machine code that the driver makes has none.
  add_compile_options(-fno-sanitize=function)
endif()
