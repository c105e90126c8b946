add_library(zabd_config address.cpp admin_token.cpp config.cpp data_dir.cpp pem.cpp secret.cpp
                        setting.cpp spelling.cpp typed_text.cpp units.cpp users.cpp)
target_link_libraries(zabd_config PUBLIC zabd_common
                      PRIVATE absl::strings absl::time OpenSSL::Crypto yaml-cpp zabd_snapshot)

add_library(zabd_strict_json strict_json.cpp)
target_link_libraries(zabd_strict_json PUBLIC Boost::json PRIVATE zabd_config zabd_printable)
