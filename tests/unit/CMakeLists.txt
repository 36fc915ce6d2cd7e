lod_unit_test(liveness lod_net)
lod_unit_test(log lod_log)
