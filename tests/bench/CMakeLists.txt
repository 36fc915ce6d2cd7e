pkg_check_modules(PQ REQUIRED IMPORTED_TARGET libpq)

add_executable(lod-bench
  agents.c
  bursts.c
  bystander.c
  cameras.c
  clients.c
  cluster.c
  daemon.c
  echo.c
  events_memory.c
  events_stalls.c
  exchange.c
  forest.c
  importing.c
  library.c
  loop.c
  main.c
  motion.c
  moving.c
  peer.c
  process.c
  quadtree.c
  registering.c
  report.c
  soak.c
  stage.c
  stalls.c
  ticks.c
  tools.c
  trial.c
  viewers.c
  workloads_awkward.c
  workloads_main.c)
target_include_directories(lod-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(lod-bench PRIVATE
  LOD_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LOD_PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(lod-bench PRIVATE lod_import lod_load PkgConfig::JANSSON PkgConfig::PQ
  PkgConfig::YAML)
add_dependencies(lod-bench lodd lodctl)
