add_library(zabd_metrics INTERFACE)
