# What `cmake --install` puts beside the libraries. All follows a --prefix that is given only then.

install(TARGETS lodd lodctl)
install(FILES packaging/man/lodctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/man/lodd.yaml.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES packaging/man/lodd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES config/city.yaml config/lodd.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/lodd)
install(FILES packaging/prometheus/alerts.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/lodd)
install(DIRECTORY proto/ DESTINATION ${CMAKE_INSTALL_DATADIR}/lodd FILES_MATCHING PATTERN *.json)
install(FILES CHANGELOG.md packaging/copyright TYPE DOC)
install(DIRECTORY docs proto TYPE DOC)

configure_file(cmake/InstallService.cmake.in InstallService.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallService.cmake)
