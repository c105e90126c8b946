add_library(zabd_setup fresh_directory.cpp member_files.cpp)
target_link_libraries(zabd_setup PUBLIC zabd_config PRIVATE zabd_snapshot yaml-cpp)
