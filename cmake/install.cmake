# What `cmake --install` installs, which is also what cpack puts into the .deb.
include(GNUInstallDirs)
install(TARGETS dlo)
install(DIRECTORY proto/dlo DESTINATION ${CMAKE_INSTALL_DATADIR}/dlo/proto)
install(FILES packaging/dlo.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/dlo)
install(FILES packaging/dlo.service DESTINATION lib/systemd/system)
install(FILES packaging/dlo.sysusers DESTINATION lib/sysusers.d RENAME dlo.conf)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The program prints its own man page and completions.
install(CODE "set(dlo \"$<TARGET_FILE:dlo>\")
              set(printed \"${CMAKE_BINARY_DIR}/printed\")
              set(share \"${CMAKE_INSTALL_DATADIR}\")")
install(SCRIPT cmake/install_printed.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The dlo project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "dead-letter storage and replay service")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Keeps the messages that consumers of RabbitMQ, Kafka, ActiveMQ and Pulsar failed on,
groups them by cause, and sends them back once the bug is fixed.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "ca-certificates, systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "postgresql (>= 14)")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_SOURCE_DIR}/packaging/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
