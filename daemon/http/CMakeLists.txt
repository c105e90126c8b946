add_library(
  zabd_http
  # Connections, which know no routes.
  connection.cpp connection_pool.cpp exchange.cpp server.cpp wire.cpp
  # What all routes share.
  access.cpp background.cpp call.cpp credentials.cpp event_filter.cpp failure.cpp json_reader.cpp
  json_writer.cpp listing.cpp origin_guard.cpp parameters.cpp router.cpp session_handle.cpp
  text.cpp waiting_read.cpp
  # The routes, which know no sockets.
  acl_routes.cpp discovery_routes.cpp ensemble_routes.cpp instance.cpp lock_listing_routes.cpp
  lock_request.cpp lock_routes.cpp node_json.cpp node_routes.cpp ops.cpp registration_routes.cpp
  routes.cpp session_routes.cpp transaction_route.cpp watch_hub.cpp watch_route.cpp backup_route.cpp
  console_route.cpp metrics_route.cpp openapi_route.cpp)
include(${PROJECT_SOURCE_DIR}/daemon/embed.cmake)
embed_files(zabd_http zabd::http::embedded_file openapi.yaml)
target_compile_definitions(zabd_http PRIVATE ZABD_VERSION="${PROJECT_VERSION}")
target_link_libraries(zabd_http PUBLIC zabd_console zabd_datatree zabd_metrics zabd_net zabd_security
                             zabd_snapshot absl::node_hash_map
                      PRIVATE absl::flat_hash_set absl::strings absl::time Boost::json Boost::url
                              PkgConfig::xxhash yaml-cpp zabd_strict_json)
