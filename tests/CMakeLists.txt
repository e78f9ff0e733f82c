find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

add_library(test_comparison STATIC engine/backends/comparison.cpp)
target_include_directories(test_comparison PUBLIC .)
target_compile_options(test_comparison PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(test_comparison PUBLIC cnnbench_engine_backends_cpu cnnbench_engine_backends_reference
                      cnnbench_engine_models cnnbench_system GTest::gtest)

# The tests of a folder of src/ are in the folder of the same name here.
set(CNNBENCH_TESTED_FOLDERS "" CACHE STRING "Build the tests of only these folders of src/")
function(find_mirrored result pattern)
  set(patterns base schema system engine worker results run cli)
  if(CNNBENCH_TESTED_FOLDERS)
    set(patterns ${CNNBENCH_TESTED_FOLDERS})
  endif()
  list(TRANSFORM patterns APPEND /${pattern})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

find_mirrored(sources *_test.cpp)
add_executable(unit-tests ${sources} ../src/engine/collectives/alone.cpp ../src/worker/no_gpu.cpp)
target_compile_definitions(unit-tests PRIVATE CNNBENCH_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(unit-tests PRIVATE ${CNNBENCH_COLD})
target_compile_definitions(unit-tests PRIVATE CNNBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit-tests PRIVATE cnnbench_cli test_comparison GTest::gmock_main cnnbench_worker
                      JPEG::JPEG PNG::PNG)
# The core suite runs under the sanitizers too, so tests that compute much are in the long one.
set(long "*TwentySteps*:*ThousandSteps:*TeachesResNet18*:*ForFiveSteps:*Layers32*:PackedMatmul.*:*MemoriseTheirBatch:Verdicts.AreRarelyFalse*:LinksOfAThousand.*")
set(CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE PRE_TEST)
# Tests share the cores, so a thread that waits must not spin.
set(sharing ENVIRONMENT OMP_WAIT_POLICY=passive)
gtest_discover_tests(unit-tests TEST_FILTER -${long} NO_PRETTY_VALUES PROPERTIES LABELS core ${sharing})
gtest_discover_tests(unit-tests TEST_FILTER ${long} NO_PRETTY_VALUES PROPERTIES LABELS long ${sharing})

add_test(NAME layering COMMAND ${CMAKE_COMMAND} -DFOLDERS=${CNNBENCH_FOLDER_LIST}
         -DSOURCES=${PROJECT_SOURCE_DIR}/src -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)
set_tests_properties(layering PROPERTIES LABELS core)

set(suites core long cluster frameworks)
if(CNNBENCH_HAS_CUDA)
  add_subdirectory(cuda)
  list(APPEND suites cuda)
endif()
add_subdirectory(faults)

# It needs no CUDA, so the core suite has it too.
add_library(stand-in-nvml SHARED cuda/stand_in/nvml.cpp)
set_target_properties(stand-in-nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)

function(add_pytest name suite files marks)
  if(CNNBENCH_SANITIZE)
    string(APPEND marks " and not unsanitized")
  endif()
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                                --durations=5 -m ${marks} ${files})
  set_tests_properties(${name} PROPERTIES
    LABELS ${suite} ENVIRONMENT CNNBENCH_BUILD=${PROJECT_BINARY_DIR} ${ARGN})
endfunction()

# These tests drive the built programs as a user would. Each suite but the core has its own folder.
# A test has one core, unless it asks for two (see conftest.py). CTest starts the dearest first.
set(cost 10)
foreach(suite IN LISTS suites)
  math(EXPR cost "${cost} + 10")
  if(suite STREQUAL core)
    find_mirrored(files test_*.py)
  else()
    file(GLOB files CONFIGURE_DEPENDS ${suite}/test_*.py)
  endif()
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    # Slurm counts all the machine's cores, and pins its jobs itself.
    string(COMPARE NOTEQUAL ${suite} cluster pinned)
    add_pytest(${suite}.${name} ${suite} ${file} "not two_cores"
               PROCESSORS 1 PROCESSOR_AFFINITY ${pinned} COST ${cost})
  endforeach()
  add_pytest(${suite}.two_cores ${suite} "${files}" two_cores RUN_SERIAL ON COST 1000)
endforeach()
