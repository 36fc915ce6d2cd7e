# lod_wire: bytes to checked structs, and back.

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
target_link_libraries(lod_wire PUBLIC lod_engine PkgConfig::MSGPACK)
