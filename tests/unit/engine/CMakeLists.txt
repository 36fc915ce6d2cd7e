pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(engine_test_support STATIC check.c fixture.c seeds.c viewer.c world.c)
target_include_directories(engine_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(engine_test_support PUBLIC lod_engine PkgConfig::CMOCKA)

lod_unit_test(conformance engine_test_support PkgConfig::JANSSON)
lod_unit_test(equivalence engine_test_support)
lod_unit_test(boundary engine_test_support)
lod_unit_test(scene engine_test_support)
lod_unit_test(view engine_test_support)
lod_unit_test(allocation engine_test_support)
