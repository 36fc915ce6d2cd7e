# The engine: liblod for embedders, and lod_engine, the same code, for our own programs and tests.

add_library(lod_engine_objects OBJECT
  base/array.c
  base/error.c
  base/map.c
  base/memory.c
  base/meter.c
  base/mutex.c
  base/pool.c
  base/slab.c
  base/slots.c
  base/table.c
  base/text.c
  eval/affected.c
  eval/budget.c
  eval/camera_copy.c
  eval/claims.c
  eval/classify.c
  eval/course.c
  eval/definitions.c
  eval/estimate.c
  eval/fast.c
  eval/full_pass.c
  eval/inspect.c
  eval/leaf_cache.c
  eval/leftover.c
  eval/measure.c
  eval/near_leaves.c
  eval/need.c
  eval/options.c
  eval/overrides.c
  eval/params.c
  eval/past.c
  eval/policy.c
  eval/processor.c
  eval/propagate.c
  eval/revisit.c
  eval/scan.c
  eval/scratch.c
  eval/share.c
  eval/sleep.c
  eval/step.c
  eval/tracker.c
  eval/view.c
  heuristic/camera.c
  heuristic/definition.c
  heuristic/frustum.c
  heuristic/level.c
  heuristic/metric.c
  heuristic/outline.c
  heuristic/range.c
  heuristic/rule.c
  heuristic/screen_error.c
  heuristic/transform.c
  index/balance.c
  index/branch.c
  index/curve.c
  index/index.c
  index/leaf.c
  index/load.c
  index/pack.c
  index/rebalance.c
  index/target.c
  index/trees.c
  scene/bindings.c
  scene/census.c
  scene/check.c
  scene/commit.c
  scene/extras.c
  scene/history.c
  scene/inherit.c
  scene/key.c
  scene/kind.c
  scene/levels.c
  scene/limits.c
  scene/move.c
  scene/owned.c
  scene/parking.c
  scene/path_store.c
  scene/paths.c
  scene/plan_assets.c
  scene/plan_hierarchy.c
  scene/plan_index.c
  scene/plan_patches.c
  scene/plan_removals.c
  scene/plan_roots.c
  scene/plan_settings.c
  scene/prepare.c
  scene/reader.c
  scene/rules.c
  scene/scene.c
  scene/tidy.c
  scene/transforms.c)
target_compile_definitions(lod_engine_objects PRIVATE LOD_VERSION="${PROJECT_VERSION}")
# A switch must name every type of heuristic and every shape, even if it has a default.
target_compile_options(lod_engine_objects PRIVATE -Wswitch-enum)

if(LOD_LIBRARIES_ONLY)
  # From its header alone, so that the engine needs no other library beside it.
  find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
  target_include_directories(lod_engine_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
  target_compile_definitions(lod_engine_objects PRIVATE XXH_INLINE_ALL)
else()
  pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
  target_link_libraries(lod_engine_objects PRIVATE PkgConfig::XXHASH)
  list(PREPEND LOD_ENGINE_LIBRARIES PkgConfig::XXHASH)
endif()

set(engine_objects $<TARGET_OBJECTS:lod_engine_objects>)

# The kernels are written once, and built for each instruction set.
function(lod_add_kernels name)
  add_library(lod_kernels_${name} OBJECT eval/kernel.c)
  target_compile_definitions(lod_kernels_${name} PRIVATE LOD_KERNELS=lod_kernels_${name})
  target_compile_options(lod_kernels_${name} PRIVATE -Wswitch-enum ${ARGN})
  set(engine_objects ${engine_objects} $<TARGET_OBJECTS:lod_kernels_${name}> PARENT_SCOPE)
endfunction()

set(processor ${CMAKE_SYSTEM_PROCESSOR})
if(APPLE AND CMAKE_OSX_ARCHITECTURES MATCHES ";")
  message(FATAL_ERROR "Each processor has its own kernels. Build for one at a time, and use lipo.")
elseif(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(processor ${CMAKE_OSX_ARCHITECTURES})
endif()

lod_add_kernels(portable)
if(processor MATCHES "x86_64|AMD64" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  # On Windows, GCC keeps wide vectors on a stack that it has not aligned for them (its bug 54412).
  set(unaligned $<$<AND:$<PLATFORM_ID:Windows>,$<C_COMPILER_ID:GNU>>:-Wa,-muse-unaligned-vector-move>)
  # Their margins cover any rounding, so unlike the exact code they may fuse operations.
  lod_add_kernels(avx2 -mavx2 -mfma -ffp-contract=fast ${unaligned})
  lod_add_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -ffp-contract=fast ${unaligned})
endif()

add_library(lod_engine STATIC ${engine_objects} index/validate.c scene/validate.c)
target_include_directories(lod_engine PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lod_engine PUBLIC ${LOD_ENGINE_LIBRARIES})

lod_public_library(lod HEADERS ${engine_headers} OBJECTS ${engine_objects})
add_library(lod::lod ALIAS lod)
target_include_directories(lod INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(lod PRIVATE ${LOD_ENGINE_LIBRARIES})
