lod_unit_test(address lod_address)
