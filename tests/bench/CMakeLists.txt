add_executable(
  zabd_load
  main.cpp loop.cpp link.cpp run.cpp http_connection.cpp zookeeper_connection.cpp
  http_load.cpp lock_load.cpp session_load.cpp watch_load.cpp zookeeper_load.cpp)
target_link_libraries(zabd_load PRIVATE zabd_net Boost::json)
