tachylite_test(project LINKS tachylite_base)
target_compile_definitions(project_test PRIVATE TACHYLITE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_test(NAME project.layers COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
