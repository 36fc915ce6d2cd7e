add_library(lod_session STATIC backlog.c follow.c outbox.c)
target_link_libraries(lod_session PUBLIC lod_wire lod_engine)
