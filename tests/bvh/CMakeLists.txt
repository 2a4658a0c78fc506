tachylite_test(bvh LINKS tachylite_runtime GTest::gmock)
