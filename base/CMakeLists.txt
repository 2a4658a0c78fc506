tachylite_library(base FOLDERS . LINKS Threads::Threads)
target_compile_definitions(tachylite_base PUBLIC TACHYLITE_VERSION="${PROJECT_VERSION}")
