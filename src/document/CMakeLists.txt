# lod_document: YAML and JSON files to the trees that lod_wire checks, and back.

pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.11)

add_library(lod_document STATIC
  decimal.c
  document.c
  json.c
  locate.c
  merge.c
  scalar.c
  tree.c
  write_json.c
  write_yaml.c
  writer.c
  yaml.c)
target_link_libraries(lod_document
  PUBLIC lod_wire
  PRIVATE PkgConfig::YAML PkgConfig::JANSSON PkgConfig::CRYPTO)
