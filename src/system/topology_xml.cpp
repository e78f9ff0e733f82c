#include "system/topology_xml.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace cnnbench {
namespace {

constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
constexpr int kMostDepth = 200;  // hwloc's reader recurses

/// Replaces the whole of an attribute, if the tag has it.
void replace_attribute(std::string& tag, const std::string& name, const std::string& with) {
  const std::size_t begin = tag.find(" " + name + "=\"");
  const std::size_t end =
      begin == std::string::npos ? begin : tag.find('"', begin + name.size() + 3);
  if (end != std::string::npos) tag.replace(begin, end + 1 - begin, with);
}

// Version 3 adds object ids, makes device types a bit mask, and puts more beside the root object.
// Devices are known to us by name, and of the rest only the kinds of CPU matter.
class Downgrade {
 public:
  std::string convert(std::string tag, int depth) {
    if (depth == 0) replace_attribute(tag, "version", " version=\"2.0\"");
    if (depth == 1 && !tag.starts_with("</")) {
      keeping_ = tag.starts_with("<object") || tag.starts_with("<cpukind");
    }
    replace_attribute(tag, "id", "");
    replace_attribute(tag, "osdev_type", " osdev_type=\"5\"");
    return depth == 0 || keeping_ ? tag : "";
  }

 private:
  bool keeping_ = true;
};

}  // namespace

std::string read_topology_xml(const fs::path& path) {
  std::string text = read_input_file(path, kMostBytes);
  std::erase(text, '\r');
  const std::size_t start = text.find("<topology");
  if (start == std::string::npos || text.find("</topology>") == std::string::npos) {
    throw InputError("{}: this is not a whole hwloc topology; `lstopo FILE.xml` writes one",
                     path.string());
  }
  const bool version3 = text.compare(start, 21, "<topology version=\"3.") == 0;
  std::string result = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  Downgrade downgrade;
  int depth = 0;
  // Each piece is one tag with the text that follows it.
  for (std::size_t begin = start; begin < text.size();) {
    const std::size_t end = std::min(text.find('<', begin + 1), text.size());
    const std::string piece = text.substr(begin, end - begin);
    const bool closes = piece.starts_with("</");
    depth -= closes ? 1 : 0;
    result += version3 ? downgrade.convert(piece, depth) : piece;
    depth += closes || piece.find("/>") != std::string::npos ? 0 : 1;
    if (depth > kMostDepth) {
      const auto line = std::count(text.data(), text.data() + begin, '\n') + 1;
      throw InputError("{}:{}: nested deeper than {} levels", path.string(), line, kMostDepth);
    }
    begin = end;
  }
  return result;
}

}  // namespace cnnbench
