tachylite_library(machine FOLDERS . LINKS tachylite_ir)
