lod_unit_test(account lod_quota)
