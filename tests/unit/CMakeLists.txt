pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# lod_unit_test(NAME LIBRARY...) builds NAME_test.c, in the calling folder, as a cmocka test.
function(lod_unit_test name)
  add_executable(${name}_test ${name}_test.c)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name}_test PRIVATE LOD_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(${name}_test PRIVATE PkgConfig::CMOCKA ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

lod_unit_test(log lod_log)
add_subdirectory(engine)
