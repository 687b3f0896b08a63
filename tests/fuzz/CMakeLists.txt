file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(fuzz_targets STATIC ${sources})
target_include_directories(fuzz_targets PUBLIC .)
target_compile_definitions(fuzz_targets INTERFACE FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")
target_link_libraries(fuzz_targets PUBLIC hosthook_inject hosthook_cri hosthook_net hosthook_pkgdb)

# Declared in every build of the tests so that clang-tidy sees it, but only clang can link it.
add_executable(fuzz EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzz PRIVATE fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
