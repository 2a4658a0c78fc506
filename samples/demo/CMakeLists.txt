find_path(TINYGLTF_INCLUDE_DIR tiny_gltf.h REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_library(STB_STATIC NAMES libstb.a stb REQUIRED)

add_library(tachylite_demo STATIC gltf.cpp libraries.cpp renderer.cpp scene.cpp)
target_include_directories(tachylite_demo SYSTEM PRIVATE ${TINYGLTF_INCLUDE_DIR} ${STB_INCLUDE_DIR})
target_link_libraries(tachylite_demo PUBLIC tachylite_support PRIVATE ${STB_STATIC})
# tinygltf takes four times as long to compile with optimisation, and only parses.
set_source_files_properties(libraries.cpp PROPERTIES COMPILE_OPTIONS -O0)
tachylite_shaders(tachylite_demo shaders)

add_executable(tachylite-demo main.cpp)
target_link_libraries(tachylite-demo PRIVATE tachylite_demo)
install(TARGETS tachylite-demo RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

if(TARGET vulkan_tachylite)
  add_dependencies(tachylite-demo vulkan_tachylite)
  add_test(NAME demo.writes_a_picture COMMAND tachylite-demo --size 160x90 --frames 2
           -o ${CMAKE_CURRENT_BINARY_DIR}/small.png)
  set_tests_properties(demo.writes_a_picture PROPERTIES
    ENVIRONMENT VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/tachylite_icd.json
    PASS_REGULAR_EXPRESSION "Device: .*Tachylite.*Frame time: .*Wrote")
  set(not_a_model ${CMAKE_CURRENT_BINARY_DIR}/cmake_install.cmake)
  add_test(NAME demo.keeps_its_model COMMAND tachylite-demo ${not_a_model} -o ${not_a_model})
  set_tests_properties(demo.keeps_its_model PROPERTIES PASS_REGULAR_EXPRESSION "is the model, and would be lost")
endif()
