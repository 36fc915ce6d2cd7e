add_library(lod_plugin STATIC plugins.c)
target_link_libraries(lod_plugin PUBLIC lod_engine PRIVATE ${CMAKE_DL_LIBS})
