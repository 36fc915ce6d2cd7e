pkg_check_modules(WEBSOCKETS REQUIRED IMPORTED_TARGET libwebsockets)
find_package(OpenSSL REQUIRED)
include(codec.cmake)

add_library(lod_http_context STATIC context.c)
target_link_libraries(lod_http_context
  PUBLIC lod_engine PkgConfig::UV PkgConfig::WEBSOCKETS
  PRIVATE lod_log)

# lod_serve(PREFIX FOLDER PATTERN...) serves the files that match, under the address PREFIX.
macro(lod_serve prefix folder)
  foreach(pattern ${ARGN})
    file(GLOB names CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/${pattern}")
    foreach(name IN LISTS names)
      list(APPEND asset_paths "${prefix}${name}")
      list(APPEND asset_files "${folder}/${name}")
    endforeach()
  endforeach()
endmacro()

# The map and the npm client run the same files from src/core.
set(asset_paths "")
set(asset_files "")
lod_find_codec(codec)
if(codec)
  set(js "${PROJECT_SOURCE_DIR}/clients/js")
  set(asset_paths /)
  set(asset_files "${js}/map/index.html")
  lod_serve(/ "${js}" map/*.css map/*.js map/*.svg src/core/*.js)
  lod_serve(/msgpack/ "${codec}/dist.esm" *.mjs utils/*.mjs)
  lod_serve(/msgpack/ "${codec}" LICENSE)
endif()

add_custom_command(OUTPUT assets.c
  COMMAND ${CMAKE_COMMAND} "-DPATHS=${asset_paths}" "-DFILES=${asset_files}" -DOUTPUT=assets.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${asset_files}
  COMMENT "Embedding the live map"
  VERBATIM)

add_library(lod_http STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/assets.c
  guard.c
  http.c
  metrics.c
  routes.c
  socket.c
  websocket.c)
target_link_libraries(lod_http
  PUBLIC lod_rpc
  PRIVATE lod_access lod_http_context lod_log OpenSSL::SSL)
