# Finds the live map's MessagePack codec. Debian and Ubuntu package none for browsers, so it comes
# from its npm tarball: one that is given, or else one that npm fetches.

set(codec_version 3.1.3) # as in clients/js/package-lock.json
set(codec_sha256 1fef5cd691fbe3ea2695ca12c8c01a5c2c50e7014486d32037e0242c1c24bd36)

set(LOD_MAP AUTO CACHE STRING "Build the live map in: ON, OFF, or AUTO if its codec can be had")
set_property(CACHE LOD_MAP PROPERTY STRINGS AUTO ON OFF)
set(LOD_MSGPACK_JS "" CACHE PATH
  "The npm package @msgpack/msgpack, as a folder or its tarball. If set, nothing is downloaded")
find_program(LOD_NPM npm)

# Sets `folder` to the unpacked package, or `problem` to why not.
function(lod_unpack_codec tarball)
  if(NOT EXISTS "${tarball}")
    set(problem "${tarball} does not exist" PARENT_SCOPE)
    return()
  endif()
  file(SHA256 "${tarball}" sha256)
  if(NOT sha256 STREQUAL codec_sha256)
    set(problem "${tarball} has the SHA-256 ${sha256}, not ${codec_sha256}" PARENT_SCOPE)
    return()
  endif()
  file(ARCHIVE_EXTRACT INPUT "${tarball}" DESTINATION "${unpacked}")
  set(folder "${unpacked}/package" PARENT_SCOPE)
endfunction()

# Sets `result` to the package's folder, or to nothing if the map is to be left out.
function(lod_find_codec result)
  set(${result} "" PARENT_SCOPE)
  if(NOT LOD_MAP)
    return()
  endif()

  set(unpacked "${CMAKE_CURRENT_BINARY_DIR}/msgpack-${codec_version}")
  set(package "@msgpack/msgpack@${codec_version}")
  set(folder "")
  set(problem "")
  if(IS_DIRECTORY "${LOD_MSGPACK_JS}")
    set(folder "${LOD_MSGPACK_JS}")
  elseif(LOD_MSGPACK_JS)
    lod_unpack_codec("${LOD_MSGPACK_JS}")
  elseif(EXISTS "${unpacked}/package")
    set(folder "${unpacked}/package")
  elseif(NOT LOD_NPM)
    set(problem "npm is not here to fetch it")
  else()
    execute_process(COMMAND "${LOD_NPM}" pack --silent --ignore-scripts --prefer-offline "${package}"
      WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" TIMEOUT 30 RESULT_VARIABLE status
      OUTPUT_VARIABLE tarball OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(status EQUAL 0)
      lod_unpack_codec("${CMAKE_CURRENT_BINARY_DIR}/${tarball}")
    else()
      set(problem "npm could not fetch it (${status})")
    endif()
  endif()
  if(folder AND NOT EXISTS "${folder}/dist.esm/index.mjs")
    set(problem "${folder} holds no dist.esm/index.mjs")
  endif()

  string(CONCAT advice "The live map needs the npm package @msgpack/msgpack, but ${problem}. "
    "Name the tarball of ${package} with -DLOD_MSGPACK_JS=FILE, or do without by -DLOD_MAP=OFF.")
  if(NOT problem)
    set(${result} "${folder}" PARENT_SCOPE)
  elseif(LOD_MAP STREQUAL "AUTO")
    message(WARNING "Building without the live map; all else works. ${advice}")
  else()
    message(FATAL_ERROR "${advice}")
  endif()
endfunction()
