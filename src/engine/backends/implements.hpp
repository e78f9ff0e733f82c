#pragma once

#include "base/error.hpp"
#include "engine/plan/call.hpp"

namespace cnnbench {

/// Define one at namespace scope, to give a backend its code for some operations. Each backend has
/// its own type of `Make`.
template <class Make>
class Implements {
 public:
  Implements(const std::vector<const char*>& ops, Make every_pass)
      : Implements(ops, every_pass, every_pass) {}
  Implements(const std::vector<const char*>& ops, Make forward, Make gradient) {
    for (const char* op : ops) {
      if (!table().try_emplace(op, forward, gradient).second) throw Error("{} has two kernels", op);
    }
  }

  static Make find(const char* backend, const Call& call) {
    const auto found = table().find(call.op->name);
    if (found == table().end())
      throw UnavailableError("the {} backend has no {}", backend, call.op->name);
    return call.is_gradient() ? found->second.second : found->second.first;
  }

 private:
  static auto& table() {
    static std::map<std::string_view, std::pair<Make, Make>> makers;
    return makers;
  }
};

}  // namespace cnnbench
