lod_unit_test(document lod_document)
