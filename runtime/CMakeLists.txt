tachylite_library(runtime FOLDERS . host image queue raster LINKS tachylite_host)
