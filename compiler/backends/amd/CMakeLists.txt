tachylite_library(amd_backend FOLDERS . LINKS tachylite_compiler tachylite_machine tachylite_amd)
