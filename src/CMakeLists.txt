include_directories(${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})

include(engine.cmake)
add_subdirectory(wire)
add_subdirectory(log)
add_subdirectory(plugin)
add_subdirectory(access)
add_subdirectory(client)
add_subdirectory(http)
