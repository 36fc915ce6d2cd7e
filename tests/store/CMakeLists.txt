lod_unit_test(store lod_store)
target_sources(store_test PRIVATE rig.c)
set_tests_properties(store PROPERTIES LABELS threads)

# For tests/e2e. A sanitizer has its own allocator, and must be the first library loaded.
if(NOT LOD_SANITIZE AND NOT LOD_FUZZ)
  add_library(faults MODULE faults.c)
endif()
