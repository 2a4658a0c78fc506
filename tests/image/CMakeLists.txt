tachylite_test(image LINKS tachylite_runtime)
