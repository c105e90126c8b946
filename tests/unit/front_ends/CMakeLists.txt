zabd_test(front_ends
  SOURCES http_connection_test.cpp http_routes_test.cpp zookeeper_connection_test.cpp
  LIBRARIES zabd_http zabd_lone_member zabd_zookeeper)
# It takes longer to compile than to run.
target_compile_options(front_ends_test PRIVATE -O0)
