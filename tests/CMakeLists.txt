add_subdirectory(unit)
add_subdirectory(access)
add_subdirectory(session)
add_subdirectory(bench)
