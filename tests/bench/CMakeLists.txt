add_executable(lod-bench
  cameras.c
  daemon.c
  echo.c
  exchange.c
  library.c
  main.c
  motion.c
  moving.c
  process.c
  registering.c
  report.c
  soak.c
  stage.c
  tools.c
  viewers.c
  workloads_awkward.c
  workloads_main.c)
target_include_directories(lod-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(lod-bench PRIVATE
  LOD_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LOD_PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(lod-bench PRIVATE lod_load)
add_dependencies(lod-bench lodd lodctl)
