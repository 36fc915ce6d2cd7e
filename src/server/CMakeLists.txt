pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)

add_library(lod_server STATIC
  acceptor.c
  alarm.c
  batch.c
  cgroup.c
  connection.c
  counters.c
  descriptors.c
  dispatch.c
  endpoint.c
  files.c
  liveness.c
  lost.c
  methods_basic.c
  methods_edit.c
  methods_page.c
  methods_scene.c
  methods_view.c
  quota.c
  registry.c
  reply.c
  server.c
  settings.c
  stale.c
  stream.c
  subscription.c
  sweeper.c
  turn.c
  viewer.c
  workers.c)
target_link_libraries(lod_server PUBLIC lod_session lod_store lod_access lod_log PkgConfig::LIBUV)
