#include "models/catalogue.hpp"

#include "base/error.hpp"
#include "base/names.hpp"
#include "models/networks.hpp"

namespace cnnbench {
namespace {

constexpr int kClasses = 1001;  // ImageNet's thousand and a background class

auto vgg(std::array<int, 5> convolutions) {
  return [=](Builder& net) { return networks::vgg(net, convolutions); };
}

auto resnet(networks::ResNetVersion version, std::array<int, 4> blocks) {
  return [=](Builder& net) { return networks::resnet(net, version, blocks); };
}

}  // namespace

Graph Model::build() const {
  Builder net(name, {image_size, image_size, 3});
  net.dense(features(net), kClasses);
  return net.graph();
}

const std::vector<Model>& all_models() {
  using enum networks::ResNetVersion;
  static const std::vector<Model> kModels{
      {"trivial", 227, 32, networks::trivial},
      {"lenet", 28, 32, networks::lenet},
      {"alexnet", 227, 512, networks::alexnet},
      {"overfeat", 231, 32, networks::overfeat},
      {"googlenet", 224, 32, networks::googlenet},
      {"vgg11", 224, 64, vgg({1, 1, 2, 2, 2})},
      {"vgg16", 224, 64, vgg({2, 2, 3, 3, 3})},
      {"vgg19", 224, 64, vgg({2, 2, 4, 4, 4})},
      {"resnet50", 224, 64, resnet(kV1, {3, 4, 6, 3})},
      {"resnet50_v1.5", 224, 64, resnet(kV1_5, {3, 4, 6, 3})},
      {"resnet50_v2", 224, 64, resnet(kV2, {3, 4, 6, 3})},
      {"resnet101", 224, 32, resnet(kV1, {3, 4, 23, 3})},
      {"resnet101_v2", 224, 32, resnet(kV2, {3, 4, 23, 3})},
      {"resnet152", 224, 32, resnet(kV1, {3, 8, 36, 3})},
      {"resnet152_v2", 224, 32, resnet(kV2, {3, 8, 36, 3})},
      {"inception3", 299, 32, networks::inception3},
      {"inception4", 299, 32, networks::inception4},
  };
  return kModels;
}

const Model& find_model(std::string_view name) {
  std::vector<std::string> names;
  for (const Model& model : all_models()) names.push_back(model.name);
  try {
    return all_models()[find_name("model", name, names)];
  } catch (const InputError& error) {
    throw InputError("{} (`cnnbench models` lists all)", error.what());
  }
}

}  // namespace cnnbench
