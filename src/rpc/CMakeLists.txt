add_library(lod_rpc STATIC
  backup.c
  call.c
  client_methods.c
  connection.c
  connection_methods.c
  counters.c
  figures.c
  inbox.c
  methods.c
  reading.c
  restore.c
  scene_change.c
  scene_get.c
  scene_query.c
  server.c
  view_methods.c)
target_link_libraries(lod_rpc PUBLIC lod_net lod_session PRIVATE lod_log)
