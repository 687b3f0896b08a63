cmake_minimum_required(VERSION 3.22)
project(hosthook VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's time goes to templates that its neighbours use too, so a folder compiles as one.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(HOSTHOOK_STATIC "Link one static, stripped binary" OFF)
option(HOSTHOOK_TESTS "Build the unit tests" OFF)
option(HOSTHOOK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HOSTHOOK_WERROR "Treat warnings as errors" ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(hooks)
include(cmake/install.cmake)

if(HOSTHOOK_TESTS)
  enable_testing()
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/unit)
endif()
