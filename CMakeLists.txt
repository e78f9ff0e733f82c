cmake_minimum_required(VERSION 3.22)
project(cnnbench VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Benchmarks of CNN training for clusters and workstations")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()
option(CNNBENCH_TESTS "Build the tests" ON)
option(CNNBENCH_MPI "Build the worker for several ranks, if MPI is found" ON)
set(CNNBENCH_CUDA AUTO CACHE STRING "Build the GPU worker: ON, OFF, or AUTO if its libraries are found")
option(CNNBENCH_WERROR "Treat warnings as errors" $ENV{CNNBENCH_WERROR})
option(CNNBENCH_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
# Most of the compiler's time goes to other people's templates, so it meets them once for each folder.
option(CMAKE_UNITY_BUILD "Compile each folder's files together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Dependencies)
include(Cuda)
include(RunPath)
include(Folders)

add_subdirectory(src)
include(Packaging)

if(CNNBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
