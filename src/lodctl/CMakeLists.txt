pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.85)

add_executable(lodctl
  admin.c
  backup.c
  bench.c
  camera.c
  clients.c
  command.c
  domains.c
  eval.c
  explain.c
  export.c
  fetch.c
  file.c
  interrupt.c
  main.c
  options.c
  output.c
  restore.c
  snapshot.c
  sort.c
  stream.c
  uris.c
  values.c)
target_link_libraries(lodctl PRIVATE lod_backup lod_client lod_import lod_load lod_plugin PkgConfig::CURL)
