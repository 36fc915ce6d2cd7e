add_executable(lod-bench
  cameras.c
  library.c
  main.c
  moving.c
  report.c
  stage.c
  workloads_awkward.c
  workloads_main.c)
target_include_directories(lod-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(lod-bench PRIVATE LOD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(lod-bench PRIVATE lod_engine)
