add_library(zabd_security gate.cpp)
target_link_libraries(zabd_security PUBLIC zabd_datatree zabd_net)
