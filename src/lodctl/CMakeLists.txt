add_executable(lodctl
  admin.c
  bench.c
  camera.c
  command.c
  domains.c
  eval.c
  explain.c
  export.c
  interrupt.c
  main.c
  options.c
  output.c
  snapshot.c
  stream.c
  values.c)
target_link_libraries(lodctl PRIVATE lod_client lod_document lod_load lod_plugin)
