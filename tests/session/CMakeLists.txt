pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

lod_unit_test(outbox lod_session)
