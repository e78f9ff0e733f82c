#pragma once

#include "base/files.hpp"

namespace cnnbench {

/// Stands for `/`.
class FakeRoot {
 public:
  void put(const fs::path& file, const std::string& text) const {
    fs::create_directories((path() / file).parent_path());
    write_file(path() / file, text);
  }
  const fs::path& path() const { return folder_.path(); }

 private:
  TemporaryFolder folder_;
};

}  // namespace cnnbench
