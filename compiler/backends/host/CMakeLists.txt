find_program(LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles x86codegen runtimedyld
                OUTPUT_VARIABLE llvm_libraries OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_libraries)
find_library(ZLIB_STATIC libz.a REQUIRED)
find_library(ZSTD_STATIC libzstd.a REQUIRED)

tachylite_library(host FOLDERS . direct jit LINKS tachylite_compiler)
target_include_directories(tachylite_host SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(tachylite_host PRIVATE ${llvm_libraries} ${ZLIB_STATIC} ${ZSTD_STATIC} ${CMAKE_DL_LIBS})
if(TACHYLITE_SANITIZE)
  # LLVM's headers would poison memory that its libraries, built without the sanitizer, go on to use.
  file(GLOB llvm_users CONFIGURE_DEPENDS jit/*.cpp)
  set_source_files_properties(${llvm_users} PROPERTIES COMPILE_OPTIONS -fno-sanitize=address)
endif()
