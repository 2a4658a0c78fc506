tachylite_test(raster LINKS tachylite_runtime)
