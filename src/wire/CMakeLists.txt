# lod_wire: bytes to checked structs, and back.

pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
# Debian 13's msgpack-c.pc gives a relative include folder, which CMake refuses.
list(FILTER MSGPACK_INCLUDE_DIRS INCLUDE REGEX "^/")
set_target_properties(PkgConfig::MSGPACK PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${MSGPACK_INCLUDE_DIRS}")
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET GLOBAL libcrypto>=3.0)

add_library(lod_wire STATIC
  camera.c
  changes.c
  details.c
  edit.c
  explanation.c
  frame.c
  heuristic.c
  message.c
  move.c
  opaque.c
  options.c
  pack.c
  params.c
  patch.c
  read.c
  read_scalar.c
  reply.c
  request.c
  root.c
  section.c
  space.c
  utf8.c
  value.c)
target_link_libraries(lod_wire PUBLIC lod_engine PkgConfig::MSGPACK PRIVATE PkgConfig::CRYPTO)
