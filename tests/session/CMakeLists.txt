lod_unit_test(outbox lod_session)
