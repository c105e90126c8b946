add_library(zabd_metrics exposition.cpp resources.cpp)
target_compile_definitions(zabd_metrics PRIVATE ZABD_VERSION="${PROJECT_VERSION}")
target_link_libraries(zabd_metrics PUBLIC zabd_datatree PRIVATE prometheus-cpp::core)
