# Run while installing, when the prefix is final and ${zabctl} is built.

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH conf)
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)

# install_output(FILE COMMAND...) installs what the pipeline prints, as FILE below the prefix.
function(install_output file)
  set(target "$ENV{DESTDIR}${prefix}/${file}")
  message(STATUS "Installing: ${target}")
  cmake_path(GET target PARENT_PATH directory)
  file(MAKE_DIRECTORY "${directory}")
  execute_process(${ARGN} OUTPUT_FILE "${target}" COMMAND_ERROR_IS_FATAL ANY)
  file(CHMOD "${target}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${prefix}/${file}" PARENT_SCOPE)
endfunction()

# The units are written for /usr. There, a space needs quotes and a percent sign doubling.
string(REPLACE "%" "%%" unit_prefix "${prefix}")
string(REGEX REPLACE "[&|]" [[\\\0]] unit_prefix "${unit_prefix}")
set(unit_path "${unit_prefix}/\\1")
if(prefix MATCHES " ")
  set(unit_path "\"${unit_path}\"")
endif()
foreach(unit zabd zabd@ zabd-quorum zabd-quorum@)
  install_output(lib/systemd/system/${unit}.service
                 COMMAND sed -E "s|/usr/(\\S+)|${unit_path}|" "${conf}/${unit}.service")
endforeach()

set(compress COMMAND gzip --best --no-name)
install_output(share/man/man8/zabd.8.gz ${compress} INPUT_FILE "${conf}/zabd.8")
install_output(share/man/man1/zabctl.1.gz COMMAND "${zabctl}" manual ${compress})
install_output(share/bash-completion/completions/zabctl COMMAND "${zabctl}" completion bash)
install_output(share/fish/vendor_completions.d/zabctl.fish COMMAND "${zabctl}" completion fish)
# Debian's zsh looks in a different directory below /usr than below /usr/local.
set(zsh_directory site-functions)
if(prefix STREQUAL /usr)
  set(zsh_directory vendor-completions)
endif()
install_output(share/zsh/${zsh_directory}/_zabctl COMMAND "${zabctl}" completion zsh)
