tachylite_test(programs LINKS tachylite_bench)

if(TARGET vulkan_tachylite)
  add_subdirectory(demo)
endif()
