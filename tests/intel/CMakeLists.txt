tachylite_test(intel LINKS tachylite_intel GTest::gmock)
