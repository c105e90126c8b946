add_library(zabd_snapshot
  backup.cpp checkpoint.cpp disk.cpp durable_env.cpp layout.cpp level_database.cpp loans.cpp
  log.cpp metadata.cpp posix_disk.cpp posix_file.cpp seedbed.cpp segment.cpp storage.cpp)
target_link_libraries(zabd_snapshot
  PUBLIC zabd_common zabd_datatree
  PRIVATE leveldb::leveldb PkgConfig::xxhash)

add_subdirectory(import)
