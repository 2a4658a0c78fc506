# Language level, warnings and output folders, for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Contraction would fuse on some CPUs only, and pixels must be the same on all of them.
add_compile_options(-ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections)
# Vulkan's structures are meant to be initialised in part, with the rest zero.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${TACHYLITE_WERROR}>:-Werror>)
add_link_options(-Wl,--gc-sections,--build-id)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let every checkout on a machine share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# lld links LLVM's static libraries in a second, where GNU ld takes ten.
find_program(LLD ld.lld HINTS /usr/lib/llvm-19/bin)
if(LLD)
  get_filename_component(lld_folder ${LLD} DIRECTORY)
  add_link_options(-B${lld_folder} -fuse-ld=lld)
endif()
