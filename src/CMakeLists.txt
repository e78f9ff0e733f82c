add_folder(base
  SOURCES files.cpp json.cpp process.cpp text.cpp units.cpp version.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
set(build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS}")
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS
  "CNNBENCH_VERSION=\"${PROJECT_VERSION}\";CNNBENCH_BUILD=\"${build}\"")
add_folder(graph USES base
  SOURCES builder.cpp graph.cpp graph_json.cpp parameters.cpp)
add_folder(models USES base graph
  SOURCES catalogue.cpp googlenet.cpp inception.cpp resnet.cpp sequential.cpp)
add_folder(data HOT USES base graph
  SOURCES synthetic.cpp)
add_folder(plan USES base graph
  SOURCES backward.cpp cost.cpp forward.cpp memory.cpp plan.cpp replay.cpp schedule.cpp)
add_folder(backend USES base data plan
  SOURCES session.cpp)
add_folder(backend/reference HOT USES base plan backend
  SOURCES elementwise.cpp norm.cpp reference.cpp update.cpp windows.cpp
  PRIVATE OpenMP::OpenMP_CXX)
add_folder(backend/cpu HOT USES base graph plan backend
  SOURCES arena.cpp ceilings.cpp cpu_session.cpp isa.cpp layout.cpp selection.cpp storage.cpp team.cpp
          transfer.cpp
          kernels/channel_copy.cpp kernels/channel_work.cpp kernels/elementwise.cpp
          kernels/loss.cpp kernels/norm.cpp kernels/pooling.cpp
          onednn/adapter_v${DNNL_MAJOR}.cpp onednn/formats.cpp onednn/linear.cpp
          simd/channels.cpp simd/peaks.cpp simd/pooling.cpp simd/product.cpp
          simd/update.cpp
          tiled/dense.cpp tiled/division.cpp tiled/packing.cpp tiled/transforms.cpp tiled/winograd.cpp
  PUBLIC DNNL OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE hwy::hwy)
# No SSSE3, which oneDNN does not run on, and no SVE: our kernels need vectors of a known size.
target_compile_definitions(cnnbench_backend_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

add_folder(machine USES base
  SOURCES limits.cpp placement.cpp provenance.cpp topology.cpp topology_xml.cpp
  PRIVATE HWLOC)
add_folder(protocol USES base graph plan
  SOURCES events.cpp job.cpp run.cpp)
add_folder(measure
  SOURCES statistics.cpp)
add_folder(worker USES base graph plan backend/reference backend/cpu machine protocol
  SOURCES description.cpp tasks.cpp)

add_folder(config USES base models machine protocol
  SOURCES devices.cpp filter.cpp matrix.cpp settings.cpp toolchains.cpp values.cpp yaml.cpp
          yaml_parser.cpp
  PRIVATE yaml-cpp::yaml-cpp)
add_folder(launch USES base graph models machine protocol config
  SOURCES judge.cpp launch.cpp script.cpp shell.cpp supervisor.cpp)
add_folder(report USES base
  SOURCES sheet.cpp tables.cpp)
add_folder(verify USES base plan measure
  SOURCES agreement.cpp expected.cpp
  PRIVATE fccp)
add_folder(driver USES base models protocol measure config launch report verify
  SOURCES campaign.cpp ceilings.cpp progress.cpp result.cpp result_folder.cpp verification.cpp)
add_folder(cli USES base graph models machine protocol measure config launch report driver
  SOURCES command.cpp models.cpp node.cpp profile_output.cpp run.cpp train.cpp train_output.cpp verify.cpp
  PRIVATE CLI11::CLI11)

add_executable(cnnbench-worker worker/main.cpp)
target_link_libraries(cnnbench-worker PRIVATE cnnbench_worker)
add_executable(cnnbench cli/main.cpp)
target_link_libraries(cnnbench PRIVATE cnnbench_cli)
