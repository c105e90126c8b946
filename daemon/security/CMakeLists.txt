add_library(zabd_security certificates.cpp client_port.cpp gate.cpp handshakes.cpp refusal_log.cpp
                          session_secret.cpp subject.cpp)
target_link_libraries(zabd_security PUBLIC zabd_datatree zabd_net PRIVATE absl::strings zabd_metrics)
