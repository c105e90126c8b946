add_library(zabd_config address.cpp admin_token.cpp config.cpp data_dir.cpp secret.cpp setting.cpp
                        spelling.cpp units.cpp users.cpp)
target_link_libraries(zabd_config PUBLIC zabd_common
                      PRIVATE absl::strings absl::time OpenSSL::Crypto yaml-cpp)
# It runs once, and then only takes up memory.
target_compile_options(zabd_config PRIVATE $<$<CONFIG:Release>:-Os>)
