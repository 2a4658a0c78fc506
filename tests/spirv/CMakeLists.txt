include(${PROJECT_SOURCE_DIR}/cmake/Shaders.cmake)
find_library(SPIRV_TOOLS_LIBRARY SPIRV-Tools REQUIRED)

tachylite_test(spirv LINKS tachylite_compiler tachylite_evaluator ${SPIRV_TOOLS_LIBRARY})
tachylite_shaders(spirv_test shaders)
