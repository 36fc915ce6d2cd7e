pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)

add_library(lod_store STATIC
  database_open.c
  database_read.c
  database_write.c
  directory.c
  sql.c
  store.c
  writer.c)
target_link_libraries(lod_store
  PUBLIC lod_engine lod_wire PkgConfig::UV
  PRIVATE lod_log PkgConfig::SQLITE Threads::Threads)
