#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cnnbench::input {

/// Appends the images and labels of one file of CIFAR's Python version. It only picks the numbers
/// and strings out of the pickle, and executes nothing. Throws an `Error` with the fault.
void unpickle_cifar(std::string_view pickle, int classes, std::string& pixels,
                    std::vector<std::uint8_t>& labels);

}  // namespace cnnbench::input
