add_library(lod_rpc STATIC
  call.c
  connection.c
  connection_methods.c
  counters.c
  inbox.c
  methods.c
  reading.c
  scene_change.c
  scene_get.c
  scene_query.c
  server.c
  view_methods.c)
target_link_libraries(lod_rpc PUBLIC lod_net lod_session PRIVATE lod_log)
