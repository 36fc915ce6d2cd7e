# lod_import: any kind of scene file as one edit: scene documents, 3D Tiles and glTF.

pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)

add_library(lod_import STATIC
  buffer.c
  gltf.c
  gltf_mesh.c
  implicit.c
  import.c
  source.c
  subtree.c
  tile_roots.c
  tileset.c
  uri.c
  volume.c)
target_link_libraries(lod_import
  PUBLIC lod_document
  PRIVATE PkgConfig::ZLIB PkgConfig::CRYPTO m)
