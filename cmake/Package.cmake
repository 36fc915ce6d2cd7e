# The .deb that `cpack` builds.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "level-of-detail decision daemon")
set(CPACK_PACKAGE_CONTACT "The lodd maintainers <lodd@example.org>" CACHE STRING
  "The package's Maintainer field")
string(CONCAT CPACK_PACKAGE_DESCRIPTION
  "lodd holds scenes of level-of-detail roots, as OpenUSD's UsdLod defines them,\n"
  "and tells each viewer which selections change as its camera moves. This package\n"
  "has the daemon, lodctl, and the engine and client libraries with their headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/FinishPackage.cmake)

# Staging by DESTDIR lets the install rules see the real prefix.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# libwebsockets loads this at run time, where dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libwebsockets-evlib-uv)
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
  ", systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "postgresql (>= 14)")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/packaging/debian/)

string(TIMESTAMP changelog_date "%a, %d %b %Y %H:%M:%S +0000" UTC)
set(CPACK_LOD_CHANGELOG ${PROJECT_BINARY_DIR}/changelog)
configure_file(packaging/debian/changelog.in ${CPACK_LOD_CHANGELOG} @ONLY)

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
