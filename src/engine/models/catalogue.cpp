#include "engine/models/catalogue.hpp"

#include "base/error.hpp"
#include "base/fold.hpp"
#include "base/names.hpp"
#include "engine/models/networks.hpp"

namespace cnnbench {
namespace {

constexpr Tokens kGpt2Tokens{1024, 50257};
constexpr Tokens kBertTokens{512, 30522};

Model from_torchvision(const char* name, int image_size, std::function<Tensor(Builder&)> features) {
  return {name, image_size, 32, std::move(features), 1000, false};
}

Model language_model(const char* name, Tokens tokens, std::function<Tensor(Builder&)> layers) {
  return {name, 0, 8, std::move(layers), tokens.vocabulary, false, tokens.length};
}

Model for_cifar(const char* name, int batch, std::function<Tensor(Builder&)> features) {
  return {.name = name,
          .image_size = kCifarSize,
          .default_batch = batch,
          .features = std::move(features),
          .classes = kCifarClasses,
          .is_for_cifar = true};
}

/// One size of a family of networks.
template <class... Settings>
auto sized(Tensor (*family)(Builder&, Settings...), std::type_identity_t<Settings>... settings) {
  return [=](Builder& net) { return family(net, settings...); };
}

}  // namespace

Graph Model::build(int size, int outputs, int length) const {
  if (outputs == 0) outputs = classes;
  if (sequence_length > 0) {
    Builder net = Builder::of_tokens(name, {length == 0 ? sequence_length : length, outputs});
    features(net);
    return net.graph();
  }
  if (size == 0) size = image_size;
  Builder net(name, {size, size, 3});
  net.dense(features(net), outputs);
  return net.graph();
}

const std::vector<Model>& all_models() {
  using namespace networks;
  using enum ResNetVersion;
  static const std::vector<Model> kModels{
      {"trivial", 227, 32, trivial},
      {"lenet", 28, 32, lenet},
      {"alexnet", 227, 512, alexnet},
      {"overfeat", 231, 32, overfeat},
      {"googlenet", 224, 32, googlenet},
      {"vgg11", 224, 64, sized(vgg, {1, 1, 2, 2, 2})},
      {"vgg16", 224, 64, sized(vgg, {2, 2, 3, 3, 3})},
      {"vgg19", 224, 64, sized(vgg, {2, 2, 4, 4, 4})},
      {"resnet50", 224, 64, sized(resnet, kV1, {3, 4, 6, 3})},
      {"resnet50_v1.5", 224, 64, sized(resnet, kV1_5, {3, 4, 6, 3})},
      {"resnet50_v2", 224, 64, sized(resnet, kV2, {3, 4, 6, 3})},
      {"resnet101", 224, 32, sized(resnet, kV1, {3, 4, 23, 3})},
      {"resnet101_v2", 224, 32, sized(resnet, kV2, {3, 4, 23, 3})},
      {"resnet152", 224, 32, sized(resnet, kV1, {3, 8, 36, 3})},
      {"resnet152_v2", 224, 32, sized(resnet, kV2, {3, 8, 36, 3})},
      {"inception3", 299, 32, inception3},
      {"inception4", 299, 32, inception4},
      from_torchvision("resnet18", 224, sized(basic_resnet, {2, 2, 2, 2})),
      from_torchvision("resnet34", 224, sized(basic_resnet, {3, 4, 6, 3})),
      from_torchvision("densenet121", 224, densenet121),
      from_torchvision("mobilenet_v2", 224, mobilenet_v2),
      from_torchvision("convnext_tiny", 224, convnext_tiny),
      from_torchvision("efficientnet_b0", 224, sized(efficientnet, {1.0, 1.0, 0.2})),
      from_torchvision("efficientnet_b1", 240, sized(efficientnet, {1.0, 1.1, 0.2})),
      from_torchvision("efficientnet_b2", 288, sized(efficientnet, {1.1, 1.2, 0.3})),
      from_torchvision("efficientnet_b3", 300, sized(efficientnet, {1.2, 1.4, 0.3})),
      from_torchvision("efficientnet_b4", 380, sized(efficientnet, {1.4, 1.8, 0.4})),
      from_torchvision("efficientnet_b5", 456, sized(efficientnet, {1.6, 2.2, 0.4, 1e-3})),
      from_torchvision("efficientnet_b6", 528, sized(efficientnet, {1.8, 2.6, 0.5, 1e-3})),
      from_torchvision("efficientnet_b7", 600, sized(efficientnet, {2.0, 3.1, 0.5, 1e-3})),
      from_torchvision("vit_b_16", 224, sized(vit, {12, 768, 12}, 16)),
      from_torchvision("vit_l_16", 224, sized(vit, {24, 1024, 16}, 16)),
      language_model("gpt2", kGpt2Tokens, sized(gpt2, {12, 768, 12}, kGpt2Tokens.length)),
      language_model("gpt2_medium", kGpt2Tokens, sized(gpt2, {24, 1024, 16}, kGpt2Tokens.length)),
      language_model("gpt2_large", kGpt2Tokens, sized(gpt2, {36, 1280, 20}, kGpt2Tokens.length)),
      language_model("gpt2_xl", kGpt2Tokens, sized(gpt2, {48, 1600, 25}, kGpt2Tokens.length)),
      language_model("bert_base", kBertTokens, sized(bert, {12, 768, 12}, kBertTokens.length)),
      language_model("bert_large", kBertTokens, sized(bert, {24, 1024, 16}, kBertTokens.length)),
      for_cifar("resnet20", 128, sized(cifar_resnet, kV1, 20)),
      for_cifar("resnet20_v2", 128, sized(cifar_resnet, kV2, 20)),
      for_cifar("resnet32", 128, sized(cifar_resnet, kV1, 32)),
      for_cifar("resnet32_v2", 128, sized(cifar_resnet, kV2, 32)),
      for_cifar("resnet44", 128, sized(cifar_resnet, kV1, 44)),
      for_cifar("resnet44_v2", 128, sized(cifar_resnet, kV2, 44)),
      for_cifar("resnet56", 128, sized(cifar_resnet, kV1, 56)),
      for_cifar("resnet56_v2", 128, sized(cifar_resnet, kV2, 56)),
      for_cifar("resnet110", 128, sized(cifar_resnet, kV1, 110)),
      for_cifar("resnet110_v2", 128, sized(cifar_resnet, kV2, 110)),
      for_cifar("densenet40_k12", 64, sized(cifar_densenet, 40, 12)),
      for_cifar("densenet100_k12", 64, sized(cifar_densenet, 100, 12)),
      for_cifar("densenet100_k24", 64, sized(cifar_densenet, 100, 24)),
  };
  return kModels;
}

const Model& find_model(std::string_view name) {
  try {
    return all_models()[find_name("model", name, each(all_models(), &Model::name))];
  } catch (const InputError& error) {
    throw InputError("{} (`cnnbench models` lists all)", error.what());
  }
}

}  // namespace cnnbench
