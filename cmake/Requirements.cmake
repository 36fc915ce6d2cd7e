# What the two libraries use, and what is too old on some systems still in use. Each folder of the
# daemon finds what it links.

if(WIN32)
  set(LOD_SOCKET_LIBRARIES ws2_32 bcrypt)
else()
  find_package(Threads REQUIRED)
  set(LOD_ENGINE_LIBRARIES Threads::Threads m)
endif()
if(LOD_CLIENT)
  find_package(PkgConfig REQUIRED)
  include(${CMAKE_CURRENT_LIST_DIR}/Msgpack.cmake)
  if(LOD_TLS)
    find_package(OpenSSL 3.0 REQUIRED)
  endif()
endif()
if(LOD_LIBRARIES_ONLY)
  return()
endif()

pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET GLOBAL libcrypto>=3.0)

function(lod_require module least)
  pkg_check_modules(LOD_FOUND_${module} QUIET ${module})
  set(found "${LOD_FOUND_${module}_VERSION}")
  if(found AND found VERSION_LESS least)
    message(SEND_ERROR "lodd needs ${module} ${least} or later, and this system has ${found}. "
      "Debian 12, Ubuntu 24.04 and their successors are new enough.")
  endif()
endfunction()

lod_require(libuv 1.44)
lod_require(libwebsockets 4.1)
lod_require(openssl 3.0)
