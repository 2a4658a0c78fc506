include(${PROJECT_SOURCE_DIR}/cmake/Shaders.cmake)

find_package(glm REQUIRED)
find_package(PNG REQUIRED)
find_file(VOLK_SOURCE volk.c REQUIRED)

add_library(volk STATIC ${VOLK_SOURCE})
target_link_libraries(volk PUBLIC ${CMAKE_DL_LIBS})

tachylite_library(support FOLDERS . LINKS volk PNG::PNG glm::glm)
# A driver that brings a newer C++ runtime, as lavapipe does, cannot load into a process that holds the system's.
target_link_options(tachylite_support INTERFACE ${TACHYLITE_STATIC_RUNTIME})
