# The flags that all our code compiles with, and the functions that declare a folder's target.

add_library(hosthook_flags INTERFACE)
target_include_directories(hosthook_flags INTERFACE ${PROJECT_SOURCE_DIR}/hooks)
target_compile_options(hosthook_flags INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast -Wcast-qual
  -Wformat=2 -Wimplicit-fallthrough -Wnon-virtual-dtor -Woverloaded-virtual
  -Wno-missing-field-initializers # designated initializers leave out the fields that keep their defaults
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -ffunction-sections -fdata-sections -fstack-protector-strong
  $<$<BOOL:${HOSTHOOK_WERROR}>:-Werror>)
target_compile_definitions(hosthook_flags INTERFACE _GLIBCXX_ASSERTIONS HOSTHOOK_VERSION="${PROJECT_VERSION}")

if(HOSTHOOK_SANITIZE)
  target_compile_options(hosthook_flags INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(hosthook_flags INTERFACE -fsanitize=address,undefined)
endif()

# hosthook_layer(FOLDER [USES folder...] [PRIVATE library...]) makes hosthook_FOLDER of the folder's sources.
# A folder can use only those declared before it, so dependencies point one way.
function(hosthook_layer folder)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(hosthook_${folder} STATIC ${sources})
  target_link_libraries(hosthook_${folder} PUBLIC hosthook_flags PRIVATE ${ARG_PRIVATE})
  foreach(lower IN LISTS ARG_USES)
    if(NOT TARGET hosthook_${lower})
      message(FATAL_ERROR "hooks/${folder} cannot use hooks/${lower}, which is not below it")
    endif()
    target_link_libraries(hosthook_${folder} PUBLIC hosthook_${lower})
  endforeach()
endfunction()

# hosthook_embed(FOLDER FILE) lets the folder's code `#include "NAME.inc"` to get FILE as a string literal.
function(hosthook_embed folder file)
  get_filename_component(name ${file} NAME)
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded/${folder})
  file(CONFIGURE OUTPUT ${embedded}/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  target_include_directories(hosthook_${folder} PRIVATE ${embedded})
endfunction()
