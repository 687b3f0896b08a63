find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_include_directories(unit_tests PRIVATE .)
target_compile_options(unit_tests PRIVATE -O0) # Only the code under test is worth the optimiser's time.
target_link_libraries(unit_tests PRIVATE hosthook_cli fuzz_targets GTest::gmock_main ${RAPIDCHECK_LIBRARY})
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME unit_tests COMMAND unit_tests)
