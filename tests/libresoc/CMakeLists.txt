tachylite_test(libresoc LINKS tachylite_libresoc GTest::gmock)
