# A project of its own, which test_install.py builds against an installed lodd.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(lod 0.1 REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE lod::lod lod::client)
