// Preloaded, it makes a disk behave as NFS does for a while: a rank's report that this process
// has removed stays absent to it, whoever writes it again, until it lists the folder.

#include <dirent.h>
#include <dlfcn.h>
#include <sys/types.h>

#include <cerrno>
#include <cstring>
#include <string_view>

namespace {

bool reports_seem_absent = false;

bool is_report(const char* path) { return std::string_view(path).ends_with("/run.json"); }

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" {

int forgetful_remove(const char* path) asm("remove");
int forgetful_remove(const char* path) {
  reports_seem_absent = reports_seem_absent || is_report(path);
  return next<int(const char*)>("remove")(path);
}

dirent* forgetful_readdir(DIR* folder) asm("readdir");
dirent* forgetful_readdir(DIR* folder) {
  dirent* entry = next<dirent*(DIR*)>("readdir")(folder);
  if (entry != nullptr && std::strcmp(entry->d_name, "run.json") == 0) reports_seem_absent = false;
  return entry;
}

int forgetful_open(const char* path, int flags, mode_t mode) asm("open");
int forgetful_open(const char* path, int flags, mode_t mode) {
  if (!reports_seem_absent || !is_report(path))
    return next<int(const char*, int, ...)>("open")(path, flags, mode);
  errno = ENOENT;
  return -1;
}
}
