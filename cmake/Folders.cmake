add_library(cnnbench_options INTERFACE)
target_include_directories(cnnbench_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(cnnbench_options INTERFACE -Wall -Wextra
  # GCC 12 says this wrongly of nested aggregates with default members.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> $<$<BOOL:${CNNBENCH_WERROR}>:-Werror>)
if(CNNBENCH_SANITIZE)
  target_compile_options(cnnbench_options INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all
    # AddressSanitizer finds most of what these do, and they keep every vector out of the registers.
    -fno-sanitize=null,alignment,vptr,object-size)
  target_link_options(cnnbench_options INTERFACE -fsanitize=address,undefined)
endif()
# Code outside the timed steps is not worth the compiler's time, which the sanitizers double.
set(CNNBENCH_COLD $<$<CONFIG:Release>:$<IF:$<BOOL:${CNNBENCH_SANITIZE}>,-O0,-O1>>)
target_link_options(cnnbench_options INTERFACE LINKER:--as-needed
  # RunPath.cmake says why the driver differs.
  LINKER:--$<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,cnnbench>,disable,enable>-new-dtags)

set(CNNBENCH_FOLDER_LIST ${PROJECT_BINARY_DIR}/folders.txt)
file(WRITE ${CNNBENCH_FOLDER_LIST} "")

# Makes the target for one folder of src/. It may include only the folders in USES, and these must
# be defined already, so dependencies run one way. tests/layering.cmake checks the includes.
# It takes every .cpp file below the folder whose path does not start with one of EXCEPT.
# With WITH it joins an earlier folder's library, so that their files are compiled together.
# With WHOLE a program gets even the files that nothing refers to, since they register themselves.
function(add_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOT;WHOLE" "WITH" "EXCEPT;USES;PUBLIC;PRIVATE")
  string(REPLACE "/" "_" target cnnbench_${folder})
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(start IN LISTS arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ^${folder}/${start})
  endforeach()
  if(arg_WITH)
    string(REPLACE "/" "_" joined cnnbench_${arg_WITH})
    add_library(${target} ALIAS ${joined})
    set(target ${joined})
  else()
    if(arg_WHOLE)
      add_library(${target} OBJECT)
      target_link_libraries(${target} INTERFACE $<TARGET_OBJECTS:${target}>)
    else()
      add_library(${target} STATIC)
    endif()
    if(NOT arg_HOT)
      target_compile_options(${target} PRIVATE ${CNNBENCH_COLD})
    elseif(CNNBENCH_SANITIZE)
      target_compile_options(${target} PRIVATE -O1 -fno-sanitize-address-use-after-scope)
    endif()
  endif()
  target_sources(${target} PRIVATE ${sources})
  foreach(used IN LISTS arg_USES)
    string(REPLACE "/" "_" used_target cnnbench_${used})
    if(NOT TARGET ${used_target})
      message(FATAL_ERROR "src/${folder} may not use src/${used}, which comes later")
    endif()
    get_target_property(library ${used_target} NAME)
    if(NOT library STREQUAL target)
      target_link_libraries(${target} PUBLIC ${library})
    endif()
  endforeach()
  target_link_libraries(${target} PUBLIC cnnbench_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  string(JOIN " " line ${folder} ${arg_USES})
  file(APPEND ${CNNBENCH_FOLDER_LIST} "${line}\n")
endfunction()
