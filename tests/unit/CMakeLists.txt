lod_unit_test(liveness lod_server)
lod_unit_test(log lod_log)
add_subdirectory(engine)
