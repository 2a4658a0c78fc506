tachylite_test(base LINKS tachylite_base)
