tachylite_test(passes LINKS tachylite_runtime tachylite_compiler tachylite_evaluator)
target_compile_definitions(passes_test PRIVATE TIR_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
