# The client: liblodclient for users, and lod_client, the same code, for our own programs and tests.

# The daemon uses these two as well, but the client must build without the rest of their folders.
add_library(lod_address STATIC ../net/address.c)
target_link_libraries(lod_address PUBLIC lod_engine)
set(parts lod_wire lod_address lod_tls)
set(used PkgConfig::MSGPACK ${LOD_SOCKET_LIBRARIES})
if(LOD_TLS)
  add_library(lod_tls STATIC ../access/tls.c ../access/tls_context.c)
  target_link_libraries(lod_tls PUBLIC lod_engine OpenSSL::SSL OpenSSL::Crypto)
  list(APPEND used OpenSSL::SSL OpenSSL::Crypto)
else()
  add_library(lod_tls STATIC ../access/tls_absent.c)
  target_link_libraries(lod_tls PUBLIC lod_engine)
endif()

add_library(lod_client STATIC
  call.c
  client.c
  connect.c
  handover.c
  inbox.c
  kept.c
  link.c
  mirror.c
  notifications.c
  publish.c
  route.c
  scenes.c
  system_$<IF:$<PLATFORM_ID:Windows>,windows,posix>.c
  target.c
  views.c)
target_link_libraries(lod_client PUBLIC ${parts})
list(APPEND parts lod_client)
if(LOD_LIBRARIES_ONLY)
  lod_prefix_private_names(${parts})
endif()

list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
lod_public_library(lodclient HEADERS ${client_headers} OBJECTS ${objects})
add_library(lod::client ALIAS lodclient)
target_link_libraries(lodclient PUBLIC lod PRIVATE ${used})
if(LOD_LIBRARY_TYPE STREQUAL SHARED)
  # It comes after liblod, so that only the engine's private functions are copied in.
  target_link_libraries(lodclient PRIVATE lod_engine)
  target_link_options(lodclient PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
endif()
