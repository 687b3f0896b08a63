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

# hosthook_layer(FOLDER [USES folder...] [PRIVATE library...]) makes hosthook_FOLDER of the folder's sources,
# and of each kind's sources whose names begin with FOLDER.
# A folder can use only those declared before it, so dependencies point one way.
function(hosthook_layer folder)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp kinds/*/${folder}*.cpp)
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

# Lets the folder's code `#include "NAME.inc"` to get `code`, which was made of the files named after it.
function(hosthook_include folder name code)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded/${folder})
  file(CONFIGURE OUTPUT ${embedded}/${name}.inc CONTENT "@code@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(hosthook_${folder} PRIVATE ${embedded})
endfunction()

# hosthook_embed(FOLDER FILE) gives FILE as a string literal.
function(hosthook_embed folder file)
  get_filename_component(name ${file} NAME)
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  hosthook_include(${folder} ${name} "R\"embedded(${text})embedded\"\n" ${PROJECT_SOURCE_DIR}/${file})
endfunction()

# hosthook_embed_all(FOLDER DIR) gives a {name, text} pair for each file in DIR.
function(hosthook_embed_all folder dir)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${dir}/*)
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    file(READ ${file} text)
    string(APPEND pairs "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  get_filename_component(name ${dir} NAME)
  hosthook_include(${folder} ${name} "${pairs}" ${files})
endfunction()
