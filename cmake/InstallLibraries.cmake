# Installs the libraries, their headers, and the files by which CMake and pkg-config find them.

include(CMakePackageConfigHelpers)

# Its paths are relative to the file itself, so that the tree can be moved. Only a static library
# passes on what it uses.
function(lod_install_library name description requires static_requires static_libs)
  install(TARGETS ${name} EXPORT lod INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  set(libs -l${name})
  if(LOD_LIBRARY_TYPE STREQUAL STATIC)
    list(APPEND requires ${static_requires})
    list(TRANSFORM static_libs PREPEND -l)
    list(APPEND libs ${static_libs})
  endif()
  list(JOIN requires ", " requires)
  list(JOIN libs " " libs)
  file(RELATIVE_PATH to_includes
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(packaging/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install(DIRECTORY include/lod TYPE INCLUDE)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lod)

if(NOT WIN32)
  set(engine_system_libs m pthread)
endif()
lod_install_library(lod "The level-of-detail engine of lodd" "" "" "${engine_system_libs}")

if(LOD_CLIENT)
  set(client_packages ${MSGPACK_MODULE_NAME})
  if(LOD_TLS)
    list(APPEND client_packages libssl libcrypto)
  endif()
  lod_install_library(lodclient "The C client for lodd" "lod = ${PROJECT_VERSION}"
    "${client_packages}" "${LOD_SOCKET_LIBRARIES}")
  set_target_properties(lodclient PROPERTIES
    EXPORT_NAME client INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
  if(LOD_LIBRARY_TYPE STREQUAL STATIC)
    install(FILES cmake/Msgpack.cmake DESTINATION ${package_dir})
  endif()
endif()

install(EXPORT lod NAMESPACE lod:: FILE lodTargets.cmake DESTINATION ${package_dir})
configure_file(cmake/lodConfig.cmake.in lodConfig.cmake @ONLY)
write_basic_package_version_file(lodConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lodConfig.cmake ${PROJECT_BINARY_DIR}/lodConfigVersion.cmake
  DESTINATION ${package_dir})
