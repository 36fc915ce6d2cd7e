pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

lod_unit_test(tls lod_access)
lod_unit_test(tokens lod_access)
