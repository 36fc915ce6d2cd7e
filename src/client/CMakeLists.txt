# The client: liblodclient for users, and lod_client, the same code, for our own programs and tests.

add_library(lod_client_objects OBJECT
  call.c
  client.c
  inbox.c
  link.c
  mirror.c
  notifications.c
  publish.c
  scenes.c
  system_$<IF:$<PLATFORM_ID:Windows>,windows,posix>.c
  target.c
  views.c)
target_link_libraries(lod_client_objects PRIVATE lod_wire lod_access lod_address)

add_library(lod_client STATIC $<TARGET_OBJECTS:lod_client_objects>)
target_link_libraries(lod_client PUBLIC lod_wire lod_access lod_address)

# liblod comes first, so that the engine's public functions are taken from it and not copied in.
add_library(lodclient SHARED $<TARGET_OBJECTS:lod_client_objects>)
target_link_libraries(lodclient PUBLIC lod PRIVATE lod_wire lod_access lod_address)
target_link_options(lodclient PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(lodclient PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${LOD_SOVERSION})
