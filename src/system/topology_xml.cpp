#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "base/error.hpp"
#include "system/topology.hpp"

namespace cnnbench {
namespace {

constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
constexpr int kMostDepth = 200;  // hwloc's reader recurses

/// The first element below `kMostDepth` levels that has content, if any.
pugi::xml_node too_deep(pugi::xml_node node, int depth) {
  if (depth > kMostDepth) return node.first_child().empty() ? pugi::xml_node() : node;
  for (const pugi::xml_node child : node) {
    if (const pugi::xml_node found = too_deep(child, depth + 1); !found.empty()) return found;
  }
  return {};
}

// Version 3 adds object ids, makes device types a bit mask, and puts more beside the root object.
// Devices are known to us by name, and of the rest only the kinds of CPU matter.
void downgrade(pugi::xml_node topology) {
  topology.attribute("version") = "2.0";
  for (const auto& other : topology.select_nodes("*[not(self::object or self::cpukind)]"))
    topology.remove_child(other.node());
  for (const auto& object : topology.select_nodes(".//*")) {
    object.node().remove_attribute("id");
    object.node().attribute("osdev_type") = "5";
  }
}

/// The XML as hwloc 2 accepts it even without libxml2. Escapes and spaces stay as hwloc wrote them.
std::string for_hwloc(pugi::xml_document& document) {
  const pugi::xml_node topology = document.document_element();
  if (std::string_view(topology.attribute("version").value()).starts_with("3."))
    downgrade(topology);
  std::ostringstream text;
  text << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  document.print(text, "", pugi::format_raw | pugi::format_no_escapes);
  return text.str();
}

}  // namespace

Topology read_topology(const fs::path& xml) {
  std::string text = read_input_file(xml, kMostBytes);
  std::erase(text, '\r');
  const std::size_t start = text.find("<topology");
  if (start == std::string::npos || text.find("</topology>") == std::string::npos) {
    throw InputError("{}: this is not a whole hwloc topology; `lstopo FILE.xml` writes one",
                     xml.string());
  }
  pugi::xml_document document;
  const bool parsed =
      document.load_string(&text[start], pugi::parse_fragment | pugi::parse_ws_pcdata);
  if (const pugi::xml_node deep = too_deep(document, 0); !deep.empty()) {
    const auto line = std::count(text.data(), &text[start] + deep.offset_debug(), '\n') + 1;
    throw InputError("{}:{}: nested deeper than {} levels", xml.string(), line, kMostDepth);
  }
  const auto topology = parsed ? load_topology(for_hwloc(document)) : std::nullopt;
  if (!topology || topology->cores.empty()) {
    throw InputError("{}: hwloc cannot read this topology; `lstopo FILE.xml` writes one",
                     xml.string());
  }
  return *topology;
}

}  // namespace cnnbench
