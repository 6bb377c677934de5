cmake_minimum_required(VERSION 3.25)
project(dlo VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
find_program(CMAKE_C_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER "")
endif()

option(BUILD_TESTING "Build the C tests, which need cmocka" OFF)
set(DLO_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(DLO_SANITIZE)
  add_compile_options(-fsanitize=${DLO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DLO_SANITIZE})
endif()

option(DLO_COVERAGE "Count the lines of src/ that run, for gcov" OFF)

if(BUILD_TESTING OR CMAKE_BUILD_TYPE STREQUAL "Debug" OR DLO_SANITIZE)
  set(test_build ON)
endif()
option(DLO_FAILPOINTS "Compile in the failpoints, which let a test lose letters" ${test_build})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  cjose expat glib-2.0 gnutls jansson libcurl libdeflate liblz4 libmicrohttpd libpq libprotobuf-c
  librabbitmq libxxhash libzstd openssl rdkafka snappy yaml-0.1 zlib)
# gRPC's pkg-config file would add all of Abseil, which its C API does not need.
find_library(GRPC_LIBRARY grpc REQUIRED)
find_library(GPR_LIBRARY gpr REQUIRED)

include(cmake/generate.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*/*.c)
add_library(dlo_core STATIC ${sources})
target_include_directories(dlo_core PUBLIC src)
target_compile_definitions(dlo_core PUBLIC _GNU_SOURCE DLO_VERSION="${PROJECT_VERSION}")
target_compile_definitions(dlo_core PUBLIC $<$<BOOL:${DLO_FAILPOINTS}>:DLO_FAILPOINTS>)
target_compile_options(dlo_core PUBLIC -Wall -Wextra -Wconversion -Wshadow -Werror)
target_link_libraries(dlo_core PUBLIC
  dlo_generated PkgConfig::LIBRARIES ${GRPC_LIBRARY} ${GPR_LIBRARY} Threads::Threads m)
if(DLO_COVERAGE)
  target_compile_options(dlo_core PRIVATE --coverage -fprofile-update=atomic)
  target_link_options(dlo_core PUBLIC --coverage)
  # Each line of these must run, and any optimisation would hide some lines from gcov.
  file(STRINGS tests/guards.txt patterns)
  file(GLOB guards ${patterns})
  set_source_files_properties(${guards} PROPERTIES COMPILE_OPTIONS -O0)
endif()

# Nothing of ours calls accept.c, so the linker would not take it from the library.
add_executable(dlo src/main.c src/api/grpc/accept.c)
target_link_libraries(dlo PRIVATE dlo_core)

include(cmake/install.cmake)

if(test_build)
  enable_testing()
  add_subdirectory(tests)
endif()
