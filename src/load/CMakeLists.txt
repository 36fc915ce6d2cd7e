add_library(lod_load STATIC dialer.c histogram.c load.c transport.c viewer.c)
target_link_libraries(lod_load PUBLIC lod_client PRIVATE lod_access lod_http_context)
