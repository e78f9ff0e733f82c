#pragma once

#include "schema/identity.hpp"

namespace cnnbench {

/// What a result computed, as far as it says. A failed cell, an imported one and one of an earlier
/// release each leave some of that unsaid, and what is unsaid may be anything.
class Work {
 public:
  /// Traits with one of the `ignored` roles are left out.
  explicit Work(const Result& result, unsigned ignored = kNoRole);

  /// Such as `batch_size is 64, not 32`, of the other. Nothing if the two may be the same work.
  std::optional<std::string> difference(const Work& other) const;
  /// Those of the batch size, the precision and the mode that either leaves unsaid.
  std::vector<std::string> unconfirmed(const Work& other) const;
  /// Takes what only the other says.
  void complete(const Work& other);

 private:
  struct Value {
    const Trait* trait;
    std::string actual;
    std::string asked;
  };

  std::vector<Value> values_;
  bool ran_;
};

}  // namespace cnnbench
