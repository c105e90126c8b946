set(sources
  apply_target.cpp checkpoint_targets.cpp http_target.cpp importer_seeds.cpp importer_target.cpp
  libfuzzer_hooks.cpp log_target.cpp peer_target.cpp pieces.cpp sample_history.cpp
  twin_trees.cpp zookeeper_seeds.cpp zookeeper_target.cpp
  # The rest of its library is sockets, and slow to compile.
  ${PROJECT_SOURCE_DIR}/daemon/peer/greeting.cpp)
set(libraries
  zabd_http zabd_import zabd_import_zookeeper zabd_lone_member zabd_quorum zabd_setup
  zabd_zookeeper Boost::json PkgConfig::xxhash Snappy::snappy)
add_compile_definitions(ZABD_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")

if(ZABD_FUZZ)
  add_executable(zabd_fuzz ${sources})
  target_link_libraries(zabd_fuzz PRIVATE ${libraries})
  target_link_options(zabd_fuzz PRIVATE -fsanitize=fuzzer)
else()
  zabd_test(fuzz SOURCES ${sources} replay_test.cpp LIBRARIES ${libraries})
  target_compile_definitions(fuzz_test PRIVATE ZABD_FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/findings")
  # It takes longer to compile than to run.
  target_compile_options(fuzz_test PRIVATE -O0)
  # An import flushes often.
  set_tests_properties(fuzz PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()
