add_library(lod_sched STATIC fiber.c sched.c scheduler.c workers.c)
target_link_libraries(lod_sched PUBLIC lod_quota)
