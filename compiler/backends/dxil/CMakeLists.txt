tachylite_library(dxil_backend FOLDERS . LINKS tachylite_compiler)
