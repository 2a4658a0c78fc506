tachylite_library(abi FOLDERS abi LINKS tachylite_base)
