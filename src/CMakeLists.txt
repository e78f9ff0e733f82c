add_folder(base
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE yaml-cpp::yaml-cpp utfcpp $<$<BOOL:${ICONV_LIBRARY}>:${ICONV_LIBRARY}>)
set(build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS}")
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS
  "CNNBENCH_VERSION=\"${PROJECT_VERSION}\";CNNBENCH_BUILD=\"${build}\"" SKIP_UNITY_BUILD_INCLUSION ON)

add_folder(schema USES base)

add_folder(system USES schema EXCEPT audit/ sensors/ health/
  PRIVATE HWLOC pugixml::pugixml Threads::Threads ${CMAKE_DL_LIBS})
# Apart, so that the workers link neither yaml-cpp nor pugixml.
set_source_files_properties(base/yaml_parser.cpp system/topology_xml.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_folder(system/audit WITH system USES system)
add_folder(system/sensors WITH system USES system/audit)
add_folder(system/health WITH system USES system/audit)

add_folder(engine/graph USES schema)
add_folder(engine/plan WITH engine/graph USES engine/graph)
add_folder(engine/ops HOT WHOLE USES engine/plan)
target_compile_options(cnnbench_engine_ops PRIVATE -fopenmp-simd)  # which needs no runtime
add_folder(engine/models USES engine/ops)
add_folder(engine/collectives WITH base USES base EXCEPT alone.cpp mpi)
add_folder(engine/data HOT USES engine/graph
  PUBLIC Threads::Threads
  PRIVATE JPEG::JPEG PNG::PNG ZLIB::ZLIB protozero)
add_folder(engine/backends USES engine/collectives engine/data engine/ops EXCEPT reference/ cpu/ gpu/)
add_folder(engine/backends/reference HOT USES engine/backends
  PRIVATE OpenMP::OpenMP_CXX)
add_folder(engine/backends/cpu HOT WHOLE USES engine/backends
  PUBLIC DNNL OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE hwy::hwy)
# No SSSE3, which oneDNN does not run on, and no SVE: our kernels need vectors of a known size.
target_compile_definitions(cnnbench_engine_backends_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

# Our kernels choose their instructions at run time, to match oneDNN's. A site's -march=native or
# -mavx2 would put newer ones into every choice.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(cnnbench_engine_backends_cpu PRIVATE -march=x86-64 -mno-sse3)
endif()
set(cpu engine/backends/cpu)
file(GLOB vector_code CONFIGURE_DEPENDS
     ${cpu}/simd/*.cpp ${cpu}/amx/squares.cpp ${cpu}/direct/strips.cpp
     ${cpu}/tiled/packing.cpp ${cpu}/tiled/transforms.cpp)
if(CNNBENCH_SANITIZE)
  # Otherwise their sums leave the registers, and they run 20 times as long.
  set_source_files_properties(${vector_code} PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=undefined")
endif()
# These are compiled alone. Highway's include themselves, the tests intercept the calls into the
# last two, and the rest share names.
set_source_files_properties(${vector_code} worker/main.cpp
  engine/models/densenet.cpp engine/models/googlenet.cpp engine/models/resnet.cpp
  ${cpu}/selection.cpp engine/backends/gpu/actions/actions.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(CNNBENCH_HAS_CUDA)
  # Apart, since nvcc takes neither the host's options nor fmt.
  add_library(cnnbench_kernels STATIC engine/backends/gpu/kernels/launch.cu)
  target_include_directories(cnnbench_kernels PRIVATE .)
  target_compile_options(cnnbench_kernels PRIVATE --expt-relaxed-constexpr
                         $<$<BOOL:${CNNBENCH_WERROR}>:--Werror=all-warnings>)
  add_folder(engine/backends/gpu/platform WHOLE USES engine/backends
    PUBLIC CUDA::cudart
    PRIVATE CUDNN NCCL CUDA::cublas)
  add_folder(engine/backends/gpu WITH engine/backends/gpu/platform USES engine/backends/gpu/platform
    EXCEPT platform/
    PRIVATE cnnbench_kernels)
  target_compile_options(cnnbench_engine_backends_gpu_platform PUBLIC -Wno-unknown-pragmas)
endif()

add_folder(worker/protocol WITH engine/graph USES engine/graph)
add_folder(worker USES worker/protocol system engine/backends/reference engine/backends/cpu
  EXCEPT protocol/ workloads/gpu/ no_gpu.cpp
  PRIVATE rt)  # which has the timers before glibc 2.34
if(CNNBENCH_HAS_CUDA)
  add_folder(worker/workloads/gpu USES engine/backends/gpu worker EXCEPT training.cpp probes.cpp)
endif()

add_folder(results/statistics WITH base USES base)
add_folder(results/probes USES schema results/statistics)
add_folder(results/folder USES results/probes
  PRIVATE fccp pugixml::pugixml)
add_folder(results/logs WITH results/folder USES schema)
add_folder(results/compare WITH results/folder USES results/statistics results/folder)
add_folder(results/import WITH results/folder USES engine/models results/logs results/folder)
add_folder(results/history USES results/compare
  PRIVATE Threads::Threads)
add_folder(results/score WITH results/history USES results/compare results/import)
add_folder(results/page USES results/history results/score)

add_folder(run/matrix USES system engine/models)
add_folder(run/launch WITH run/matrix
  USES system/sensors system/health worker/protocol results/statistics results/logs run/matrix)
add_folder(run/slurm USES results/statistics results/folder run/matrix)
add_folder(run/audit WITH run/slurm USES system/sensors run/slurm)
add_folder(run/verify WITH run/slurm USES engine/plan worker/protocol results/statistics
  PRIVATE fccp)
add_folder(run/campaign WITH run/slurm USES results/folder run/launch run/verify)
add_folder(run/init WITH run/slurm USES results/compare run/slurm run/launch)

add_folder(cli WITH run/slurm USES engine/data results/page run/slurm run/audit run/campaign run/init
  EXCEPT main.cpp PRIVATE CLI11::CLI11)

add_executable(cnnbench cli/main.cpp)
target_link_libraries(cnnbench PRIVATE cnnbench_cli)
# MPI and CUDA each have a worker of their own, so that a missing library stops no plain cell.
add_executable(cnnbench-worker engine/collectives/alone.cpp worker/no_gpu.cpp)
target_link_libraries(cnnbench-worker PRIVATE cnnbench_worker)
if(MPI_C_FOUND)
  add_executable(cnnbench-worker-mpi engine/collectives/mpi.cpp engine/collectives/mpi_fabric.cpp
                 worker/no_gpu.cpp)
  target_compile_definitions(cnnbench-worker-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(cnnbench-worker-mpi PRIVATE cnnbench_worker MPI::MPI_C)
endif()
if(CNNBENCH_HAS_CUDA)
  add_executable(cnnbench-worker-cuda engine/collectives/alone.cpp worker/workloads/gpu/training.cpp
                 worker/workloads/gpu/probes.cpp)
  target_compile_options(cnnbench-worker-cuda PRIVATE ${CNNBENCH_COLD})
  target_link_libraries(cnnbench-worker-cuda PRIVATE cnnbench_worker_workloads_gpu)
endif()
