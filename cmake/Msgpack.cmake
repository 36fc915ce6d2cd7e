# Gives PkgConfig::MSGPACK. It is also installed, for programs that link the static client.

pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
# Debian 13's msgpack-c.pc gives a relative include folder, which CMake refuses.
list(FILTER MSGPACK_INCLUDE_DIRS INCLUDE REGEX "^(/|.:)")
set_target_properties(PkgConfig::MSGPACK PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${MSGPACK_INCLUDE_DIRS}")
