add_library(lod_access STATIC secret.c tokens.c)
target_link_libraries(lod_access PUBLIC lod_tls)
