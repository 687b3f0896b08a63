# Each outside library as a target named dep::NAME.

if(HOSTHOOK_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(OPENSSL_USE_STATIC_LIBS ON)
  set(Boost_USE_STATIC_LIBS ON)
endif()

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS filesystem)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tl-expected REQUIRED)

foreach(name curl fmt spdlog toml yaml)
  add_library(dep::${name} INTERFACE IMPORTED)
endforeach()

find_library(YAML_CPP_LIBRARY yaml-cpp REQUIRED)
target_link_libraries(dep::yaml INTERFACE ${YAML_CPP_LIBRARY})

find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(dep::toml INTERFACE ${TOML_INCLUDE_DIR})
target_compile_definitions(dep::toml INTERFACE TOML_HEADER_ONLY=1 TOML_MAX_NESTED_VALUES=64)
# Its assertions abort on some bad input, such as the header `[:`, just before it would report the mistake.
# With NDEBUG it would assume that they hold.
target_compile_options(dep::toml INTERFACE "-DTOML_ASSERT(expr)=void()" -UNDEBUG)

find_library(CURL_LIBRARY curl REQUIRED)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
target_link_libraries(dep::curl INTERFACE ${CURL_LIBRARY} OpenSSL::SSL)
target_include_directories(dep::curl INTERFACE ${CURL_INCLUDE_DIR})

if(HOSTHOOK_STATIC)
  find_library(NGHTTP2_LIBRARY nghttp2 REQUIRED)
  target_link_libraries(dep::curl INTERFACE ${NGHTTP2_LIBRARY})
  # The distribution's CMake targets for these two always pull in shared libraries.
  # fmt is compiled once, keeping every function, since as headers only it doubles the time of each file.
  file(CONFIGURE OUTPUT fmt.cpp CONTENT "#define FMT_HEADER_ONLY\n#include <fmt/format.h>\n")
  add_library(static_fmt STATIC ${CMAKE_CURRENT_BINARY_DIR}/fmt.cpp)
  target_compile_options(static_fmt PRIVATE -fkeep-inline-functions -fno-inline -ffunction-sections)
  target_link_libraries(dep::fmt INTERFACE static_fmt)
  target_compile_definitions(dep::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
else()
  find_package(fmt 9 REQUIRED)
  find_package(spdlog REQUIRED)
  target_link_libraries(dep::fmt INTERFACE fmt::fmt)
  target_link_libraries(dep::spdlog INTERFACE spdlog::spdlog)
endif()
