if(NOT TARGET vulkan_tachylite)
  return()
endif()

# The first runs DXIL that llc has compiled, and gives it its operations. The second runs the same shader's SPIR-V.
add_executable(dxil_runner runner/main.cpp runner/operations.cpp runner/workgroup.cpp)
target_link_libraries(dxil_runner PRIVATE tachylite_ir ${CMAKE_DL_LIBS})
add_executable(dxil_reference runner/reference.cpp)
target_link_libraries(dxil_reference PRIVATE tachylite_support)
foreach(program dxil_runner dxil_reference)
  target_compile_options(${program} PRIVATE -O0)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests ENABLE_EXPORTS ON)
endforeach()

foreach(class Containers Refusals Shaders Kernels)
  add_test(NAME dxil.${class} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/dxil_test.py ${class})
  set_tests_properties(dxil.${class} PROPERTIES TIMEOUT 300 ENVIRONMENT BUILD_FOLDER=${PROJECT_BINARY_DIR})
endforeach()
