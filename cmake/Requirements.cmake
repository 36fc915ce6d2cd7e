# The libraries that are too old on some systems still in use. Each folder finds what it links.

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
