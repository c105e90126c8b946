add_library(zabd_console INTERFACE)
