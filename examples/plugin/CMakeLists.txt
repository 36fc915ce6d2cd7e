# Builds against an installed lodd:  cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(weighted_distance C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LOD REQUIRED lod)

# A plug-in needs the headers alone.
add_library(weighted_distance MODULE weighted_distance.c)
set_target_properties(weighted_distance PROPERTIES PREFIX "" C_STANDARD 17)
target_include_directories(weighted_distance PRIVATE ${LOD_INCLUDE_DIRS})
target_link_libraries(weighted_distance PRIVATE m)
