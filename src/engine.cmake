# The engine: liblod for embedders, and lod_engine, the same code, for our own programs and tests.

pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(lod_engine_objects OBJECT
  base/array.c
  base/error.c
  base/table.c
  base/text.c)
target_compile_definitions(lod_engine_objects PRIVATE LOD_VERSION="${PROJECT_VERSION}")
target_link_libraries(lod_engine_objects PRIVATE PkgConfig::XXHASH)

add_library(lod_engine STATIC $<TARGET_OBJECTS:lod_engine_objects>)
target_include_directories(lod_engine PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lod_engine PUBLIC PkgConfig::XXHASH m)

add_library(lod SHARED $<TARGET_OBJECTS:lod_engine_objects>)
target_include_directories(lod INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(lod PRIVATE PkgConfig::XXHASH m)
set_target_properties(lod PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
