lod_unit_test(tls lod_access)
lod_unit_test(tokens lod_access)
