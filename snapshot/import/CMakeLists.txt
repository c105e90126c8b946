find_package(ZLIB REQUIRED)

add_library(zabd_import
  adaptation.cpp checkpoint_copy.cpp input.cpp listing.cpp log_file.cpp recovery.cpp
  seeding.cpp snapshot_file.cpp source_tree.cpp transaction.cpp)
target_link_libraries(zabd_import
  PUBLIC zabd_common zabd_datatree zabd_snapshot absl::btree
  PRIVATE Snappy::snappy ZLIB::ZLIB)
