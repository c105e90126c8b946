add_library(
  zabd_member
  auditor.cpp
  change_queue.cpp
  checkpointer.cpp
  disk_worker.cpp
  housekeeper.cpp
  member.cpp
  read_queue.cpp
  room.cpp
  session_deadlines.cpp
  status.cpp
  write_queue.cpp)
target_link_libraries(zabd_member PUBLIC zabd_datatree zabd_quorum zabd_snapshot)
