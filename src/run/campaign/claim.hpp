#pragma once

#include "base/files.hpp"

namespace cnnbench {

/// The sole right to write to a folder, without `flock`, which NFS and Lustre may lack. Claims are
/// numbered folders that appear by an atomic rename, and the highest holds. So of two runs that
/// find a stale claim, only one can take the next number.
class Claim {
 public:
  /// Throws an `InputError` that names the owner, unless that is gone.
  explicit Claim(const fs::path& folder);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// Shows other hosts that the owner lives. Call it often.
  void renew();
  /// Throws if another run has taken over, as it may while this one is suspended.
  void check() const;

 private:
  fs::path claims_;
  int number_ = 0;
  double renewed_ = 0;
};

}  // namespace cnnbench
