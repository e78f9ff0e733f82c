# gpu-tests runs on a GPU as it is, and here with the stand-in preloaded.
add_executable(gpu-tests operations_test.cpp planning_test.cpp rules_test.cpp stand_in_test.cpp
               training_test.cpp transformers_test.cpp)
target_compile_options(gpu-tests PRIVATE ${CNNBENCH_COLD})
target_link_libraries(gpu-tests PRIVATE test_comparison cnnbench_worker_workloads_gpu cnnbench_engine_models GTest::gmock_main)

set(folder ${PROJECT_BINARY_DIR}/stand-in)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${folder})
set(sources cublas.cpp cudnn.cpp devices.cpp kernels.cpp memory.cpp nccl.cpp operations.cpp products.cpp streams.cpp)
list(TRANSFORM sources PREPEND stand_in/)
add_library(stand-in SHARED ${sources})
set_source_files_properties(stand_in/memory.cpp stand_in/streams.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(stand-in PRIVATE .. ${CUDAToolkit_INCLUDE_DIRS} ${CUDNN_INCLUDE_DIR} ${NCCL_INCLUDE_DIR})
target_compile_options(stand-in PRIVATE -Wno-unknown-pragmas -fno-strict-aliasing $<$<CONFIG:Release>:-O2>)
target_link_libraries(stand-in PRIVATE cnnbench_options DNNL fmt::fmt ${CMAKE_DL_LIBS})

add_library(stand-in-driver SHARED stand_in/driver.cpp)
set_target_properties(stand-in-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${CUDA_cuda_driver_LIBRARY} OUTPUT_VARIABLE symbols)
string(REGEX MATCHALL "cu[A-Z][A-Za-z0-9_]*" symbols "${symbols}")
set(aliases "")
foreach(symbol IN LISTS symbols)
  if(symbol MATCHES "^cuLibrary(LoadData|GetKernel)$")
    set(function give_handle)
  elseif(symbol MATCHES "^cu(Library|Kernel)")
    set(function succeed)
  elseif(symbol STREQUAL "cuGetProcAddress_v2")
    set(function find_function)
  else()
    set(function refuse)
  endif()
  string(APPEND aliases "${symbol} = ${function};\n")
endforeach()
file(CONFIGURE OUTPUT aliases.ld CONTENT "${aliases}")
target_link_options(stand-in-driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld)

# Tests share the cores, so a thread of the stand-in that waits must not spin.
foreach(group Operations Planning/A100 Planning/H100 StandIn Training)
  string(REPLACE "/" "*/" pattern ${group})
  add_test(NAME cuda.${group} COMMAND gpu-tests --gtest_filter=*${pattern}*)
  set_tests_properties(cuda.${group} PROPERTIES LABELS cuda
    ENVIRONMENT "LD_PRELOAD=${folder}/libstand-in.so;STAND_IN_MEMORY_MB=512;OMP_WAIT_POLICY=passive;TMPDIR=${CMAKE_CURRENT_BINARY_DIR}"
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${folder})
endforeach()
