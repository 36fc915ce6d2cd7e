# Apart from the rest, since the client uses it and has no libuv.
add_library(lod_address STATIC address.c)
target_link_libraries(lod_address PUBLIC lod_engine)
