#include <iostream>

#include "base/error.hpp"
#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace cnnbench;
  try {
    const int status = dispatch({argv + 1, argv + argc});
    if (!std::cout.flush()) throw Error("cannot write to standard output");
    return status;
  } catch (const InputError& error) {
    std::cerr << error.what() << '\n';
    return kExitBadInput;
  } catch (const std::exception& error) {
    std::cerr << "cnnbench: " << error.what() << '\n';
    return kExitNotOk;
  }
}
