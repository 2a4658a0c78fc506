tachylite_library(runtime FOLDERS . host image queue raster ray LINKS tachylite_host)
