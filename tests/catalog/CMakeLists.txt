lod_unit_test(catalog lod_catalog lod_log)
target_sources(catalog_test PRIVATE rig.c)
set_tests_properties(catalog PROPERTIES LABELS threads)
