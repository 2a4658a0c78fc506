cmake_minimum_required(VERSION 3.25)
project(Tachylite VERSION 0.1.0 LANGUAGES C CXX)

option(TACHYLITE_BUILD_TESTS "Build the tests" ON)
option(TACHYLITE_WERROR "Treat warnings as errors" ON)

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Components.cmake)

find_package(Threads REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(VULKAN_REGISTRY vk.xml PATH_SUFFIXES share/vulkan/registry REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
include_directories(SYSTEM ${VULKAN_INCLUDE_DIR})

if(TACHYLITE_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()

foreach(folder base hw compiler runtime icd vk_layer_json tools samples bench tests packaging)
  add_subdirectory(${folder})
endforeach()
