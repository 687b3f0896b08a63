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

foreach(name curl fmt spdlog yaml)
  add_library(dep::${name} INTERFACE IMPORTED)
endforeach()

find_library(YAML_CPP_LIBRARY yaml-cpp REQUIRED)
target_link_libraries(dep::yaml INTERFACE ${YAML_CPP_LIBRARY})

find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED) # Used as headers only.

find_library(CURL_LIBRARY curl REQUIRED)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
target_link_libraries(dep::curl INTERFACE ${CURL_LIBRARY} OpenSSL::SSL)
target_include_directories(dep::curl INTERFACE ${CURL_INCLUDE_DIR})

if(HOSTHOOK_STATIC)
  find_library(NGHTTP2_LIBRARY nghttp2 REQUIRED)
  target_link_libraries(dep::curl INTERFACE ${NGHTTP2_LIBRARY})
  # The distribution's CMake targets for these two always pull in shared libraries.
  target_compile_definitions(dep::fmt INTERFACE FMT_HEADER_ONLY)
  target_compile_definitions(dep::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
else()
  find_package(fmt 9 REQUIRED)
  find_package(spdlog REQUIRED)
  target_link_libraries(dep::fmt INTERFACE fmt::fmt)
  target_link_libraries(dep::spdlog INTERFACE spdlog::spdlog)
endif()
