#include <iostream>

#include "base/error.hpp"
#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace cnnbench;
  try {
    const int status = dispatch(
        {run_command(), train_command(), verify_command(), models_command(), node_command(),
         compare_command(), history_command(), score_command(), audit_command(), tune_command(),
         submit_command(), status_command(), merge_command(), import_command(), report_command(),
         dataset_command(), rank_command()},
        {argv + 1, argv + argc});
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
