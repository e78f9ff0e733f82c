#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace cnnbench {

struct TestCase {
  enum class Outcome { kPassed, kFailed, kSkipped };

  std::string group;
  std::string name;
  Outcome outcome = Outcome::kPassed;
  std::string message{};
  std::optional<double> seconds{};
};

/// JUnit's XML, as CI systems read it. The texts may hold any bytes, and the file's folder is made
/// if it is absent.
void write_junit(const fs::path& file, const std::string& suite,
                 const std::vector<TestCase>& cases);

}  // namespace cnnbench
