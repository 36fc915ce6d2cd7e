pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(PQ REQUIRED IMPORTED_TARGET libpq)

# schema.sql, as the bytes of a C string.
file(READ schema.sql schema HEX)
string(REGEX REPLACE "(..)" "0x\\1," schema "${schema}00")
file(CONFIGURE OUTPUT schema.inc CONTENT "${schema}\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS schema.sql)

add_library(lod_store STATIC
  database_open.c
  database_read.c
  database_write.c
  directory.c
  pg_feed.c
  pg_keeper.c
  pg_link.c
  pg_notice.c
  pg_request.c
  postgres.c
  sql.c
  store.c
  writer.c)
target_include_directories(lod_store PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(lod_store
  PUBLIC lod_engine lod_wire PkgConfig::UV
  PRIVATE lod_log PkgConfig::PQ PkgConfig::SQLITE Threads::Threads)
