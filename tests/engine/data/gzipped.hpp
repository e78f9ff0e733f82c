#pragma once

#include <zlib.h>

#include "base/files.hpp"

namespace cnnbench::input {

inline std::string gzipped(const std::string& bytes) {
  const TemporaryFolder folder;
  gzFile file = gzopen((folder.path() / "packed").c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return read_file(folder.path() / "packed");
}

}  // namespace cnnbench::input
