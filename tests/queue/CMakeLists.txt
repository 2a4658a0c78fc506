tachylite_test(queue LINKS tachylite_runtime)
