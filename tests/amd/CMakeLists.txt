tachylite_test(amd LINKS tachylite_amd GTest::gmock)
