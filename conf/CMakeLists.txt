# What `cmake --install` lays out, and the Debian package of it.

install(TARGETS zabd zabctl DESTINATION bin)
install(FILES zabd.sysusers DESTINATION lib/sysusers.d RENAME zabd.conf)
install(FILES zabd.tmpfiles DESTINATION lib/tmpfiles.d RENAME zabd.conf)
install(FILES alerts.yml DESTINATION share/zabd)
install(FILES ../README.md DESTINATION share/doc/zabd)
install(DIRECTORY ../docs DESTINATION share/doc/zabd)
install(FILES alerts.yml ensemble.yaml joiner.yaml zabd.yaml DESTINATION share/doc/zabd/conf)
# These are compiled into the programs, and their licences ask that the notices go along.
foreach(package libabsl-dev libcli11-dev libleveldb-dev libsnappy-dev libxxhash-dev libyaml-cpp-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/zabd/notices
          RENAME ${package} OPTIONAL)
endforeach()
install(CODE "set(zabctl [[$<TARGET_FILE:zabctl>]])")
install(SCRIPT package/install_generated.cmake)
# Only dpkg knows how to keep an operator's edits, so a plain install leaves /etc alone.
install(FILES zabd.yaml DESTINATION /etc/zabd COMPONENT configuration EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} zabd ALL /
                                 ${PROJECT_BINARY_DIR} zabd configuration /)
set(CPACK_MONOLITHIC_INSTALL ON)
# So that the units see the real prefix, and not the staging directory.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/package/permissions.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "zabd maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "coordination daemon for locks, discovery and configuration")
set(CPACK_PACKAGE_DESCRIPTION
    "A few members replicate a tree of small values by Zab or Raft, and serve it
over HTTP/JSON and ZooKeeper's protocol. This package has the daemon, its
systemd units and the zabctl command. Installing it starts nothing.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/package/)
include(CPack)
