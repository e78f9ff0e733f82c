#pragma once

#include <string>
#include <string_view>

// Names in any script.
namespace cnnbench {

/// With each character as `otherwise`, but for letters, digits and the ASCII signs in `kept`.
std::string only_letters(std::string_view text, std::string_view kept = "",
                         std::string_view otherwise = "");

/// With ASCII for the full-width letters, digits and signs that East Asian keyboards type.
std::string in_half_width(std::string_view text);

/// What is left of a network's name when letter case, signs and such habits are set aside, so that
/// `ResNet-50` is `resnet50`, and `Inception_v3` is `inception3`.
std::string plain_model_name(std::string_view name);

}  // namespace cnnbench
