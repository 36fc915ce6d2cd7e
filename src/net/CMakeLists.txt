add_library(lod_net STATIC acceptor.c descriptors.c liveness.c peer.c stream.c)
target_link_libraries(lod_net PUBLIC lod_access lod_address lod_sched PRIVATE lod_log)
