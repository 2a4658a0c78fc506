tachylite_library(ir FOLDERS ir LINKS tachylite_base)
tachylite_library(compiler FOLDERS . analysis library passes spirv LINKS tachylite_ir tachylite_abi)
tachylite_library(evaluator FOLDERS evaluator LINKS tachylite_ir tachylite_abi)
