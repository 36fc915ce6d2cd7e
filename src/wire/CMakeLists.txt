# lod_wire: bytes to checked structs, and back. lod_document: the same for YAML and JSON files.

pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
# Debian 13's msgpack-c.pc gives a relative include folder, which CMake refuses.
list(FILTER MSGPACK_INCLUDE_DIRS INCLUDE REGEX "^/")
set_target_properties(PkgConfig::MSGPACK PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${MSGPACK_INCLUDE_DIRS}")
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

add_library(lod_wire STATIC
  camera.c
  edit.c
  explanation.c
  frame.c
  heuristic.c
  kept.c
  message.c
  move.c
  options.c
  pack.c
  params.c
  read.c
  read_scalar.c
  reply.c
  request.c
  root.c
  space.c
  value.c)
target_link_libraries(lod_wire PUBLIC lod_engine PkgConfig::MSGPACK PRIVATE ${UNISTRING_LIBRARY})

add_library(lod_document STATIC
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
  PRIVATE PkgConfig::YAML PkgConfig::YAJL PkgConfig::CRYPTO)
