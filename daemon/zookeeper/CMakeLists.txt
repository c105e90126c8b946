add_library(
  zabd_zookeeper
  # Sockets.
  server.cpp
  # Connections, which know only bytes.
  connection.cpp connection_pool.cpp frame_reader.cpp pipeline.cpp session.cpp words.cpp
  # The protocol's requests in the tree's terms.
  identities.cpp long_read.cpp protocol.cpp reads.cpp watch_table.cpp writes.cpp)
target_compile_definitions(zabd_zookeeper PRIVATE ZABD_VERSION="${PROJECT_VERSION}")
target_link_libraries(zabd_zookeeper PUBLIC zabd_datatree zabd_metrics zabd_net zabd_security
                      PRIVATE absl::flat_hash_map)
