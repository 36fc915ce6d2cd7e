add_library(lod_log STATIC log.c)
target_link_libraries(lod_log PUBLIC lod_engine)
