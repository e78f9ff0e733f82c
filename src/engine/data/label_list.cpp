#include "engine/data/label_list.hpp"

#include <algorithm>

#include "base/lines.hpp"
#include "base/text.hpp"
#include "engine/data/file_names.hpp"

namespace cnnbench::input {
namespace {

/// At least two, of which the missing are empty.
std::vector<std::string> words_of_line(std::string line) {
  std::ranges::replace_if(
      line,
      [](char letter) { return std::string_view("\t,;|\"").find(letter) != std::string::npos; },
      ' ');
  std::vector<std::string> words = split(replace_all(line, "\xC2\xA0", " "), ' ');
  std::erase(words, "");
  words.resize(std::max<std::size_t>(words.size(), 2));
  return words;
}

}  // namespace

Listing list_by_labels(const fs::path& folder, const fs::path& list,
                       const std::vector<std::string>& classes) {
  constexpr std::size_t kMostListBytes = std::size_t{1} << 26U;
  const std::vector<std::string> names = names_in(folder);
  std::map<std::string, std::string> images;  // by their names, with and without the ending
  for (const std::string& name : names) {
    if (is_any_image_name(name)) images[name] = images[name.substr(0, name.rfind('.'))] = name;
  }
  Listing listing{.root = folder, .classes = classes};
  std::map<std::string, int> labels;
  const std::string text = with_newlines(decode_text(read_input_file(list, kMostListBytes)));
  for (int number = 0; const std::string& line : split(text, '\n')) {
    ++number;
    std::vector<std::string> words = words_of_line(line);
    const auto named =
        std::ranges::find_if(words, [&](auto& word) { return images.contains(word); });
    // Other columns may come first. Then the class follows the name, or else starts the line.
    if (named != words.end() && named != words.begin()) {
      const bool follows =
          named + 1 != words.end() && std::ranges::binary_search(classes, named[1]);
      words = {*named, follows ? named[1] : words[0]};
    }
    const auto image = images.find(words[0]);
    const auto known = std::ranges::lower_bound(classes, words[1]);
    const bool is_class = known != classes.end() && *known == words[1];
    if (image == images.end()) {  // without a class it is a heading or a note
      if (is_class)
        listing.leave_out(folder / words[0], "it is in the list of labels, but not in the folder");
      continue;
    }
    if (!is_class) {
      throw Error("{}: line {}: {} is not one of the training split's classes", list.string(),
                  number, quote(words[1]));
    }
    const auto label = static_cast<int>(known - classes.begin());
    if (const int first = labels.emplace(image->second, label).first->second; first != label) {
      throw Error("{}: line {}: {} has the class {}, and on an earlier line {}", list.string(),
                  number, words[0], quote(words[1]), quote(classes[first]));
    }
  }
  if (labels.empty())
    throw Error("{} has no line with the name of an image in {}", list.string(), folder.string());
  for (const std::string& name : names) {
    if (labels.contains(name)) {
      listing.parts.push_back({name, labels[name]});
    } else if (is_any_image_name(name)) {
      listing.leave_out(folder / name,
                        fmt::format("{} gives it no label", list.filename().string()));
    }
  }
  return listing;
}

}  // namespace cnnbench::input
