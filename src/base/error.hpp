#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace cnnbench {

/// Any failure whose message is meant for the user.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Bad usage or input, found before any work: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A valid request that this machine or build cannot serve.
class UnavailableError : public Error {
 public:
  using Error::Error;
};

class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

}  // namespace cnnbench
