# The language, warnings and sanitizers of every target.

if(MSVC)
  message(FATAL_ERROR "The kernels use GCC's vector types, so build with MinGW's GCC or Clang. "
    "Programs built with MSVC can use the DLLs: see docs/platforms.md.")
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes
  -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
  # Every evaluator must round alike, on every processor.
  -ffp-contract=off
  -fno-math-errno
  $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)

# Constants are enumerators here, and Clang objects to any in arithmetic with a double.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-enum-float-conversion>)

# MinGW's isnan() has a branch for floats, of which GCC warns even when it is given a double.
if(MINGW)
  add_compile_options(-Wno-float-conversion)
endif()

if(LOD_WERROR)
  add_compile_options(-Werror)
endif()

if(LOD_SANITIZE)
  add_compile_options(-fsanitize=${LOD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LOD_SANITIZE})
endif()
