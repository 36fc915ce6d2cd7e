add_library(lod_catalog STATIC
  apply.c
  catalog.c
  check.c
  difference.c
  files.c
  group.c
  hosted.c
  journal.c
  moved.c
  owner.c
  pipeline.c
  receipts.c
  record.c
  recover.c
  replay.c
  report.c
  stored_part.c
  tracking.c)
target_link_libraries(lod_catalog PUBLIC lod_quota lod_sched lod_store PRIVATE lod_log)
