lod_unit_test(frame lod_wire)
lod_unit_test(utf8 lod_wire PkgConfig::CRYPTO)
lod_unit_test(request lod_document)
lod_unit_test(reply lod_document)

# Counts allocations.
lod_unit_test(footprint lod_document)
target_link_options(footprint_test PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray)
