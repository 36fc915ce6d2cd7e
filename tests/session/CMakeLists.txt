lod_unit_test(outbox lod_session)
lod_unit_test(describe lod_session lod_client engine_test_support)
target_sources(describe_test PRIVATE listener.c)
