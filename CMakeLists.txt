cmake_minimum_required(VERSION 3.22)
project(lodd VERSION 0.2.0 DESCRIPTION "A level-of-detail decision daemon" LANGUAGES C)

# Before 1.0, a minor release may change the libraries' binary interface.
set(LOD_SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(LOD_SYSTEMD "Support systemd, through libsystemd" ON)
option(LOD_WERROR "Treat compiler warnings as errors" OFF)
option(LOD_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
set(LOD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
find_package(PkgConfig REQUIRED)
include(cmake/Requirements.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
