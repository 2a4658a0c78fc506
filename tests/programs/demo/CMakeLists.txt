tachylite_test(demo LINKS tachylite_demo GTest::gmock ENVIRONMENT VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/tachylite_icd.json)
