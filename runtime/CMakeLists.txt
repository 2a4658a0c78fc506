tachylite_library(runtime FOLDERS . host image libresoc queue raster ray LINKS tachylite_host tachylite_libresoc_backend)
