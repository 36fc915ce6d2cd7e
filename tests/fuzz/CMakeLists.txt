# libFuzzer targets. Each test is a short run from a fixed seed; FUZZ_SECONDS=600 makes it a long
# one from a random seed (give ctest --timeout 900). Inputs that fail are left in the build.

add_custom_target(fuzzers)

# lod_fuzzer(NAME LIBRARY...) builds NAME_fuzz.c. It starts from the files in seeds/NAME, and from
# each entry of the list in seeds/NAME.yaml as MessagePack; it uses the words in NAME.dict.
function(lod_fuzzer name)
  add_executable(${name}_fuzz ${name}_fuzz.c)
  target_link_libraries(${name}_fuzz PRIVATE ${ARGN})
  target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzz pack_seeds)
  add_test(NAME fuzz_${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${name} $<TARGET_FILE_DIR:${name}_fuzz>)
  set_tests_properties(fuzz_${name} PROPERTIES LABELS fuzz)
endfunction()

add_executable(pack_seeds pack_seeds.c)
target_link_libraries(pack_seeds PRIVATE lod_document)

lod_fuzzer(wire lod_wire)
lod_fuzzer(document lod_document PkgConfig::JANSSON)
lod_fuzzer(client lod_client)
lod_fuzzer(config lodd_config)
lod_fuzzer(record lod_catalog)
lod_fuzzer(row lod_catalog)
lod_fuzzer(address lod_address lod_wire)
lod_fuzzer(import lod_import)
lod_fuzzer(backup lod_backup)
