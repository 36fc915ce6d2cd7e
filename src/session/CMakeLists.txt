add_library(lod_session STATIC
  audience.c
  backlog.c
  feed.c
  follow.c
  job.c
  names.c
  outbox.c
  repeat.c
  session.c
  subscription.c
  update.c
  usage.c
  view.c
  wait.c)
target_link_libraries(lod_session PUBLIC lod_catalog)
