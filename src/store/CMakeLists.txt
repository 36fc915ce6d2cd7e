pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET libuv)
find_package(Threads REQUIRED)

add_library(lod_store STATIC
  change.c
  database_open.c
  database_read.c
  database_write.c
  directory.c
  journal.c
  moved.c
  record.c
  recover.c
  replay.c
  schedule.c
  shelf.c
  sql.c
  store.c
  writer.c)
target_link_libraries(lod_store
  PUBLIC lod_engine lod_wire PkgConfig::UV
  PRIVATE PkgConfig::SQLITE Threads::Threads)
