add_library(tachylite_demo STATIC renderer.cpp scene.cpp)
target_link_libraries(tachylite_demo PUBLIC tachylite_support)
tachylite_shaders(tachylite_demo shaders)

add_executable(tachylite-demo main.cpp)
target_link_libraries(tachylite-demo PRIVATE tachylite_demo)

if(TARGET vulkan_tachylite)
  add_dependencies(tachylite-demo vulkan_tachylite)
  add_test(NAME demo.writes_a_picture COMMAND tachylite-demo --size 160x90 -o ${CMAKE_CURRENT_BINARY_DIR}/small.png)
  set_tests_properties(demo.writes_a_picture PROPERTIES
    ENVIRONMENT VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/tachylite_icd.json
    PASS_REGULAR_EXPRESSION "Device: .*Tachylite.*Frame time: .*Wrote")
endif()
