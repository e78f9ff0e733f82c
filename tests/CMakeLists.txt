find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

add_library(test_comparison STATIC backend/comparison.cpp)
target_include_directories(test_comparison PUBLIC .)
target_compile_options(test_comparison PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(test_comparison PUBLIC cnnbench_backend_cpu cnnbench_backend_reference
                      cnnbench_machine GTest::gtest)

add_executable(unit-tests
  backend/direct_test.cpp backend/learning_test.cpp backend/operations_test.cpp
  backend/reference_test.cpp backend/selection_test.cpp backend/winograd_test.cpp
  audit/findings_test.cpp
  base/dates_test.cpp base/secrets_test.cpp
  cluster/acceptance_test.cpp
  config/matrix_test.cpp
  import/readers_test.cpp
  input/pictures_test.cpp input/pipeline_test.cpp input/shards_test.cpp
  machine/machine_test.cpp
  measure/statistics_test.cpp measure/verdict_test.cpp
  plan/models_test.cpp plan/plan_test.cpp
  report/sheet_test.cpp
  worker/burn_in_test.cpp
  ../src/comm/alone.cpp ../src/worker/no_gpu.cpp)
target_compile_options(unit-tests PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(unit-tests PRIVATE cnnbench_cli test_comparison GTest::gmock_main cnnbench_worker
                      JPEG::JPEG PNG::PNG)
# Twenty steps of the deepest models, or a whole training, would take the core suite past ten minutes on two cores.
set(deepest "*TwentySteps/resnet1?1*:*TwentySteps/resnet152*:*TwentySteps/vgg16:*TwentySteps/vgg19")
string(APPEND deepest ":*TwentySteps/inception4:*TeachesResNet18*:*ForFiveSteps")
set(CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE PRE_TEST)
gtest_discover_tests(unit-tests TEST_FILTER -${deepest} NO_PRETTY_VALUES
                     PROPERTIES LABELS core RUN_SERIAL ON)
gtest_discover_tests(unit-tests TEST_FILTER ${deepest} NO_PRETTY_VALUES
                     PROPERTIES LABELS long RUN_SERIAL ON)

add_test(NAME layering COMMAND ${CMAKE_COMMAND} -DFOLDERS=${CNNBENCH_FOLDER_LIST}
         -DSOURCES=${PROJECT_SOURCE_DIR}/src -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)
set_tests_properties(layering PROPERTIES LABELS core)

set(suites core long frameworks cluster)
if(CNNBENCH_HAS_CUDA)
  add_subdirectory(cuda)
  list(APPEND suites cuda)
endif()
add_subdirectory(faults)

# Each of these folders drives the built programs as a user would, and is the label of its tests.
foreach(suite IN LISTS suites)
  file(GLOB files CONFIGURE_DEPENDS ${suite}/test_*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    add_test(NAME ${suite}.${name}
             COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${file})
    set_tests_properties(${suite}.${name} PROPERTIES
      LABELS ${suite} ENVIRONMENT CNNBENCH_BUILD=${PROJECT_BINARY_DIR})
    # The stand-in keeps to one core. All other tests want the machine to themselves.
    if(NOT suite STREQUAL "cuda")
      set_tests_properties(${suite}.${name} PROPERTIES RUN_SERIAL ON)
    endif()
  endforeach()
endforeach()
