if(NOT LOD_LIBRARIES_ONLY)
  lod_unit_test(histogram lod_load)
endif()

# This one needs a daemon, so tests/e2e/test_client.py runs it.
add_executable(client_test client_test.c)
target_link_libraries(client_test PRIVATE lodclient PkgConfig::CMOCKA)

# And tests/e2e/test_restore.py runs this one.
add_executable(failover_test failover_test.c)
target_link_libraries(failover_test PRIVATE lodclient PkgConfig::CMOCKA)
