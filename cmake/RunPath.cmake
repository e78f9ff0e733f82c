# Lets a build from modules run without them, as after a purge or under `sbatch --export=NONE`.
# CMake leaves the folders of LIBRARY_PATH, and the compiler's own, out of a run path.

set(CNNBENCH_LIBRARY_PATH "$ENV{LD_LIBRARY_PATH}" CACHE STRING
    "Where the libraries, and those that they need, are at run time")

# Keeps the folders that hold shared libraries which the loader would not find by itself.
function(keep_own_folders result)
  set(kept "")
  foreach(folder IN LISTS ARGN)
    file(GLOB libraries ${folder}/*.so.*)
    if(libraries AND IS_ABSOLUTE "${folder}" AND NOT folder IN_LIST CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES
       AND NOT EXISTS ${folder}/libc.so.6 AND NOT EXISTS ${folder}/libc.so AND NOT folder MATCHES /stubs)
      list(APPEND kept ${folder})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES kept)
  set(${result} "${kept}" PARENT_SCOPE)
endfunction()

# The libraries that were chosen come first, ahead of any other copy that a module offers.
set(chosen ${DNNL_LIBRARY} ${HWLOC_LIBRARY} ${MPI_C_LIBRARIES})
if(CNNBENCH_HAS_CUDA)
  list(APPEND chosen ${CUDNN_LIBRARY} ${NCCL_LIBRARY})
endif()
list(TRANSFORM chosen REPLACE "/[^/]*$" "")
string(REPLACE ":" ";" loaded "${CNNBENCH_LIBRARY_PATH}")
keep_own_folders(loaded ${loaded})
keep_own_folders(folders ${chosen} ${loaded} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
list(APPEND CMAKE_BUILD_RPATH ${folders})
list(APPEND CMAKE_INSTALL_RPATH ${folders})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# A worker has a RUNPATH, so that a toolchain's LD_LIBRARY_PATH can swap oneDNN. That does not serve
# the libraries' own needs, so toolchain.bash adds the folders in this file after the toolchain's.
# The driver has an RPATH, which serves them all.
set(CNNBENCH_LIBRARY_FILE ${PROJECT_BINARY_DIR}/share/cnnbench/library-path)
if(NOT loaded)
  set(folders "")
endif()
string(JOIN ":" folders ${folders})
file(WRITE ${CNNBENCH_LIBRARY_FILE} "${folders}\n")
