find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# cmocka tells GCC that its messages are in an old dialect of printf, without %zu.
if(MINGW)
  add_compile_options(-Wno-format)
endif()

# lod_unit_test(NAME LIBRARY...) builds NAME_test.c, in the calling folder, as a cmocka test.
function(lod_unit_test name)
  add_executable(${name}_test ${name}_test.c)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_test PRIVATE LOD_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(${name}_test PRIVATE PkgConfig::CMOCKA ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

add_subdirectory(unit/engine)
if(LOD_CLIENT)
  add_subdirectory(client)
endif()
if(LOD_LIBRARIES_ONLY)
  return()
endif()

add_subdirectory(unit)
add_subdirectory(access)
add_subdirectory(session)
add_subdirectory(bench)
add_subdirectory(catalog)
add_subdirectory(quota)
add_subdirectory(sched)
add_subdirectory(wire)
add_subdirectory(document)
add_subdirectory(net)
if(LOD_FUZZ)
  add_subdirectory(fuzz)
endif()

# For tests/e2e. A sanitizer has its own allocator, and must be the first library loaded.
if(NOT LOD_SANITIZE AND NOT LOD_FUZZ)
  add_library(faults MODULE e2e/faults.c)
endif()
