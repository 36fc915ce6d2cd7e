# What liblod and liblodclient need to be static libraries, DLLs or dylibs.

# The client's headers are client.h and those that include it.
file(GLOB headers ${PROJECT_SOURCE_DIR}/include/lod/*.h)
set(client_headers "")
set(engine_headers "")
foreach(header IN LISTS headers)
  file(STRINGS ${header} mentions REGEX "^#(define LOD_CLIENT_H|include <lod/client.h>)$")
  if(mentions)
    list(APPEND client_headers ${header})
  else()
    list(APPEND engine_headers ${header})
  endif()
endforeach()

# Reads files into one text, without comments, and configures again when they change.
function(lod_read_code out)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(all "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(REGEX REPLACE "/\\*[^*]*\\*+([^/*][^*]*\\*+)*/" "" text "${text}")
    string(APPEND all "${text}")
  endforeach()
  set(${out} "${all}" PARENT_SCOPE)
endfunction()

# A DLL exports the functions that its headers declare. The list is installed, since MSVC can make
# an import library from it.
function(lod_export_from_dll target)
  lod_read_code(code ${ARGN})
  string(REGEX REPLACE "\n(typedef|static| |#)[^\n]*" "" code "${code}")
  string(REGEX MATCHALL "lod_[a-z0-9_]+\\(" names "${code}")
  list(TRANSFORM names REPLACE "\\(" "")
  list(REMOVE_ITEM names lod_plugin_types) # a plug-in defines it
  list(JOIN names "\n" names)
  set(list ${CMAKE_CURRENT_BINARY_DIR}/${target}.def)
  file(CONFIGURE OUTPUT ${list}
    CONTENT "LIBRARY ${CMAKE_SHARED_LIBRARY_PREFIX}${target}.dll\nEXPORTS\n${names}\n")
  target_sources(${target} PRIVATE ${list})
  install(FILES ${list} TYPE LIB)
endfunction()

# lod_public_library(NAME HEADERS header... OBJECTS object...)
function(lod_public_library name)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "" "HEADERS;OBJECTS")
  add_library(${name} ${LOD_LIBRARY_TYPE} ${its_OBJECTS})
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${LOD_SOVERSION})
  if(WIN32 AND LOD_LIBRARY_TYPE STREQUAL SHARED)
    lod_export_from_dll(${name} ${its_HEADERS})
    target_link_options(${name} PRIVATE $<$<C_COMPILER_ID:GNU>:-static-libgcc>)
  endif()
endfunction()

# A static library cannot hide a name, and a program may well have its own client_connect(). So in
# these targets, the names of the client's private functions gain a prefix.
function(lod_prefix_private_names)
  set(src ${PROJECT_SOURCE_DIR}/src)
  file(GLOB headers ${src}/client/*.h ${src}/wire/*.h ${src}/net/address.h)
  lod_read_code(code ${headers})
  string(REGEX MATCHALL "[ *\n](client|wire|net)_[a-z0-9_]+" names "${code}")
  string(REGEX MATCHALL "#define [a-z0-9_]+" macros "${code}")
  list(TRANSFORM names REPLACE "[ *\n]" "")
  list(TRANSFORM macros REPLACE "#define " "")
  list(REMOVE_DUPLICATES names)
  list(REMOVE_ITEM names ${macros})
  list(TRANSFORM names REPLACE ".+" "#define \\0 lod_private_\\0\n")
  list(JOIN names "" text)
  set(header ${PROJECT_BINARY_DIR}/private_names.h)
  file(CONFIGURE OUTPUT ${header} CONTENT "${text}")
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE -include ${header})
  endforeach()
endfunction()
