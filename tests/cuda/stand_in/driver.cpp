// Enough of libcuda.so.1 for cuDNN to finish the engines that it compiles. CMake makes every other
// export of the toolkit's stub another name for `refuse`.
#include <dlfcn.h>

extern "C" {

int refuse() { return 34; }  // CUDA_ERROR_STUB_LIBRARY
int succeed() { return 0; }

int give_handle(void** handle) {
  static char something = 0;
  *handle = &something;
  return 0;
}

int find_function(const char* name, void** function, int /*version*/, unsigned long long /*flags*/,
                  int* found) {
  *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  if (found != nullptr) *found = *function == nullptr ? 1 : 0;
  return 0;
}
}
