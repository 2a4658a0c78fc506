# GLSL compiled at build time into arrays of SPIR-V words.

find_program(GLSLANG_VALIDATOR glslangValidator REQUIRED)

# tachylite_shaders(TARGET folder)
# Compiles every shader in the folder for Vulkan 1.3; files named *.glsl are for #include. The target then includes
# "<the folder's path from the project's root>/shaders.h", where box_blur.comp is the array shaders::kBoxBlurComp.
function(tachylite_shaders target folder)
  get_filename_component(folder ${folder} ABSOLUTE)
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${folder})
  set(output ${TACHYLITE_GENERATED_DIR}/${relative})
  set(patterns comp vert tesc tese geom task mesh frag rgen rint rahit rchit rmiss rcall)
  list(TRANSFORM patterns PREPEND ${folder}/*.)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  file(GLOB includes CONFIGURE_DEPENDS ${folder}/*.glsl)

  set(arrays "")
  foreach(source ${sources})
    get_filename_component(file ${source} NAME)
    string(REGEX MATCHALL "[A-Za-z0-9]+" words ${file})
    set(name k)
    foreach(word ${words})
      string(SUBSTRING ${word} 0 1 initial)
      string(SUBSTRING ${word} 1 -1 rest)
      string(TOUPPER ${initial} initial)
      string(APPEND name ${initial}${rest})
    endforeach()
    add_custom_command(
      OUTPUT ${output}/${file}.inc
      COMMAND ${GLSLANG_VALIDATOR} --quiet --target-env vulkan1.3 -x -o ${output}/${file}.inc ${source}
      DEPENDS ${source} ${includes}
      COMMENT "Compiling ${relative}/${file}"
      VERBATIM)
    target_sources(${target} PRIVATE ${output}/${file}.inc)
    string(APPEND arrays "inline constexpr uint32_t ${name}[] = {\n#include \"${file}.inc\"\n};\n")
  endforeach()

  file(CONFIGURE OUTPUT ${output}/shaders.h
       CONTENT "#pragma once\n#include <cstdint>\nnamespace shaders {\n@arrays@}  // namespace shaders\n" @ONLY)
  target_include_directories(${target} PRIVATE ${TACHYLITE_GENERATED_DIR})
endfunction()
