add_subdirectory(setup)
add_subdirectory(import)

add_executable(
  zabctl
  command_line.cpp command_table.cpp common_options.cpp completion.cpp failure.cpp input.cpp main.cpp
  manual.cpp output.cpp
  # Writing the files of a new ensemble.
  init/authority.cpp init/credentials.cpp init/init.cpp init/plan.cpp
  # Getting requests answered by an ensemble.
  client/client.cpp client/connection.cpp client/json.cpp client/session.cpp client/settings.cpp
  client/target.cpp client/tls.cpp
  # Backups.
  backup/backup.cpp backup/backup_file.cpp backup/local_member.cpp backup/restore.cpp
  backup/salvage.cpp
  # Running other programs.
  process/guard.cpp process/health_check.cpp process/process_group.cpp process/supervisor.cpp
  # The commands, which know neither sockets nor the syntax of the command line.
  commands/ensemble.cpp commands/export.cpp commands/import.cpp commands/lock.cpp
  commands/members.cpp commands/nodes.cpp commands/register.cpp commands/services.cpp
  commands/tree.cpp commands/watch.cpp)
target_compile_definitions(zabctl PRIVATE ZABD_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  zabctl PRIVATE zabd_config zabd_datatree zabd_import zabd_import_zookeeper zabd_net zabd_printable
                 zabd_quorum zabd_security zabd_setup Boost::json Boost::url CLI11::CLI11
                 absl::strings absl::time zabd_strict_json)
