# What `cmake --install` puts in place. All of it follows a --prefix that is given only then.

include(CMakePackageConfigHelpers)

install(TARGETS lodd lodctl)
install(TARGETS lod lodclient EXPORT lod INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/lod TYPE INCLUDE)

# find_package(lod) gives lod::lod and lod::client.
set_target_properties(lodclient PROPERTIES EXPORT_NAME client INSTALL_RPATH "$ORIGIN")
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lod)
install(EXPORT lod NAMESPACE lod:: FILE lodConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(lodConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lodConfigVersion.cmake DESTINATION ${package_dir})

# Its paths are relative to the file itself, so that the tree can be moved.
function(lod_install_pkg_config name description requires)
  file(RELATIVE_PATH to_includes
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(packaging/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
lod_install_pkg_config(lod "The level-of-detail engine of lodd" "")
lod_install_pkg_config(lodclient "The C client for lodd" "lod = ${PROJECT_VERSION}")

install(FILES packaging/man/lodctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/man/lodd.yaml.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES packaging/man/lodd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES config/city.yaml config/lodd.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/lodd)
install(DIRECTORY proto/ DESTINATION ${CMAKE_INSTALL_DATADIR}/lodd FILES_MATCHING PATTERN *.json)
install(FILES CHANGELOG.md packaging/copyright TYPE DOC)
install(DIRECTORY docs proto TYPE DOC)

configure_file(cmake/InstallService.cmake.in InstallService.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallService.cmake)
