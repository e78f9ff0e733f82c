#include "cli/train/model_choice.hpp"

#include "engine/models/catalogue.hpp"
#include "run/matrix/network.hpp"

namespace cnnbench {
namespace {

const NamedData kImageNet{"imagenet", 1'281'167};
const NamedData kCifar10{"cifar10", 50'000};

/// By how their names start, the models of tf_cnn_benchmarks that the catalogue lacks.
const ByName<const char*> kAbsentModels{
    {"official_resnet",
     "the nearest are resnet18, resnet34, resnet50_v1.5 and those that end in _v2"},
    {"nasnet", "a matrix with `engine: pytorch` can name timm:nasnetalarge"},
    {"ssd300", "a matrix with `engine: pytorch` can name your own, as FILE.py:build"},
    {"ncf", "a matrix with `engine: pytorch` can name your own, as FILE.py:build"},
    {"deepspeech2", "a matrix with `engine: pytorch` can name your own, as FILE.py:build"}};

void refuse_absent_model(const std::string& model) {
  if (model.find_first_of(".:") != std::string::npos) return;  // a file
  for (const auto& [start, instead] : kAbsentModels) {
    if (fold_name(model).starts_with(start))
      throw InputError("--model: cnnbench lacks {} of tf_cnn_benchmarks; {}", quote(model),
                       instead);
  }
}

}  // namespace

NamedData find_named_data(std::string_view name) {
  // The first releases of tf_cnn_benchmarks had this name for made-up images of ImageNet's size.
  if (fold_name(name) == "synthetic") return kImageNet;
  return find_name("data set", name, {kImageNet.name, kCifar10.name}) == 0 ? kImageNet : kCifar10;
}

NamedData choose_model_for(Cell& cell, const std::string& model,
                           const std::optional<NamedData>& data) {
  refuse_absent_model(model);
  Cell chosen = cell;
  choose_model(chosen, model);
  graph_of(chosen);  // refuses a probe, and a model for PyTorch
  const bool is_for_cifar = is_in_catalogue(chosen) && find_model(chosen.model).is_for_cifar;
  NamedData used = data.value_or(is_for_cifar ? kCifar10 : kImageNet);
  const bool on_cifar = used.name == kCifar10.name;
  if (on_cifar && chosen.model == "trivial") {
    chosen.image_size = kCifarSize;
    chosen.num_classes = kCifarClasses;
  } else if (is_for_cifar && !on_cifar) {
    throw InputError("--model: {} is for CIFAR-10; use --data_name=cifar10", chosen.model);
  } else if (is_in_catalogue(chosen) && !is_for_cifar && on_cifar) {
    throw InputError(
        "--model: cnnbench has no {} for cifar10; it has resnet20 to resnet110, densenet40_k12, "
        "densenet100_k12, densenet100_k24 and trivial",
        chosen.model);
  }
  cell = chosen;
  return used;
}

}  // namespace cnnbench
