#pragma once

#include <memory>

#include "base/files.hpp"

namespace cnnbench::health {

/// An error that NVIDIA's driver has logged.
struct Xid {
  std::string bus_id;
  int number;

  /// Whether a faulty program causes it on a sound card.
  bool is_a_programs() const;
};

std::vector<Xid> find_xids(std::string_view log);

/// /dev/kmsg, which many sites let only root read.
class KernelLog {
 public:
  explicit KernelLog(const fs::path& root);

  bool is_readable() const { return file_ != nullptr; }
  void skip_to_end();
  /// What has been logged since the last call.
  std::string read_new();

 private:
  std::unique_ptr<File> file_;
};

}  // namespace cnnbench::health
