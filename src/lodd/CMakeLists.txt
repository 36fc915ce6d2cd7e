find_package(OpenSSL REQUIRED)

add_library(lodd_config STATIC config.c quantity.c)
target_link_libraries(lodd_config PUBLIC lod_access lod_document lod_log lod_rpc)

add_executable(lodd
  daemon.c
  heartbeat.c
  listeners.c
  main.c
  options.c
  process.c
  reloader.c
  scenes.c
  service.c
  setup.c
  systemd.c)
target_link_libraries(lodd PRIVATE lodd_config lod_http lod_import lod_plugin OpenSSL::Crypto)

target_compile_definitions(lodd PRIVATE LOD_SYSTEMD=$<BOOL:${LOD_SYSTEMD}>)
if(LOD_SYSTEMD)
  pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
  target_link_libraries(lodd PRIVATE PkgConfig::SYSTEMD)
endif()

# See quota/blocks.h. A sanitizer brings its own allocator.
if(NOT LOD_SANITIZE)
  pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(lodd PRIVATE PkgConfig::JEMALLOC)
endif()
