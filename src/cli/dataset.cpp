
#include "base/units.hpp"
#include "cli/command.hpp"
#include "engine/data/generator.hpp"
#include "run/campaign/progress.hpp"
#include "system/placement.hpp"

namespace cnnbench {
namespace {

void make_empty_folder(const fs::path& folder) {
  try {
    fs::create_directories(folder);
    if (!fs::is_empty(folder))
      throw InputError("{} is not empty; choose another folder", folder.string());
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot write to {}: {}", folder.string(), error.code().message());
  }
}

int dataset(const Arguments& arguments) {
  const input::Blueprint blueprint{
      parse_name<input::Format>(arguments.value("format").value_or("folder")),
      arguments.integer("images", 10'000, 1, 100'000'000),
      arguments.integer("num_classes", 1000, 1, 1'000'000),
      arguments.integer("seed", 0, 0, std::numeric_limits<int>::max())};
  const fs::path folder = arguments.all("DIR").at(0);
  make_empty_folder(folder);
  Progress progress(static_cast<double>(blueprint.images));
  progress.begin(fmt::format("writing {} images", blueprint.images));
  const double bytes =
      input::generate_dataset(folder, blueprint, this_machine().usable_cores(), [&] {
        progress.advance(1);
        progress.tick();
      });
  progress.say(fmt::format(
      "{} has {} images of {} classes, in {}", folder.string(), blueprint.images,
      std::min<std::int64_t>(blueprint.classes, blueprint.images), format_bytes(bytes)));
  return kExitOk;
}

}  // namespace

Command dataset_command() {
  return {
      "dataset",
      "Generate a data set with ImageNet's shapes and file sizes",
      {{"DIR", kPositional, "A new or empty folder", true},
       flag_with("images", "N", "The number of images; ImageNet has 1281167 (default: 10000)"),
       flag_with("num_classes", "N", "The number of classes (default: 1000)"),
       flag_with("format", choices_of<input::Format>(),
                 "How the images are stored (default: folder)"),
       flag_with("seed", "N", "Another gives other images of the same classes (default: 0)")},
      dataset,
      {"cnnbench dataset images", "cnnbench dataset records --images 100000 --format tfrecord"}};
}

}  // namespace cnnbench
