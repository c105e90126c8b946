add_library(zabd_import_zookeeper import_zookeeper.cpp members.cpp properties.cpp
                                  settings.cpp)
target_link_libraries(zabd_import_zookeeper PRIVATE zabd_config zabd_election zabd_import zabd_setup
                                                    absl::strings yaml-cpp)
