#include "results/folder/junit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "results/folder/printable.hpp"

namespace cnnbench {
namespace {

void set_xml_attribute(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

void add_xml_totals(pugi::xml_node node, const std::string& suite,
                    const std::vector<TestCase>& cases) {
  const auto count = [&](TestCase::Outcome outcome) {
    return std::to_string(std::ranges::count(cases, outcome, &TestCase::outcome));
  };
  double seconds = 0;
  for (const TestCase& test : cases) seconds += test.seconds.value_or(0);
  set_xml_attribute(node, "name", suite);
  set_xml_attribute(node, "tests", std::to_string(cases.size()));
  set_xml_attribute(node, "failures", count(TestCase::Outcome::kFailed));
  set_xml_attribute(node, "errors", "0");
  set_xml_attribute(node, "skipped", count(TestCase::Outcome::kSkipped));
  set_xml_attribute(node, "time", fmt::format("{:.3f}", seconds));
}

void add_xml_case(pugi::xml_node suite, const TestCase& test, const std::string& name) {
  pugi::xml_node node = suite.append_child("testcase");
  set_xml_attribute(node, "classname", test.group);
  set_xml_attribute(node, "name", name);
  if (test.seconds) set_xml_attribute(node, "time", fmt::format("{:.3f}", *test.seconds));
  const bool passed = test.outcome == TestCase::Outcome::kPassed;
  if (passed && test.message.empty()) return;
  const bool failed = test.outcome == TestCase::Outcome::kFailed;
  pugi::xml_node detail = node.append_child(passed ? "system-out" : failed ? "failure" : "skipped");
  // Some readers show the attribute, and others the text.
  if (!passed) set_xml_attribute(detail, "message", test.message);
  detail.text() = printable(test.message).c_str();
}

}  // namespace

void write_junit(const fs::path& file, const std::string& suite,
                 const std::vector<TestCase>& cases) {
  pugi::xml_document document;
  pugi::xml_node node = document.append_child("testsuites").append_child("testsuite");
  add_xml_totals(node, suite, cases);
  std::set<std::pair<std::string, std::string>> taken;
  for (const TestCase& test : cases) {
    // GitLab shows only one of the cases that share a name.
    std::string name = test.name;
    for (int number = 2; !taken.emplace(test.group, name).second; ++number)
      name = fmt::format("{} ({})", test.name, number);
    add_xml_case(node, test, name);
  }
  std::ostringstream text;
  document.save(text, "  ");
  fs::create_directories(fs::absolute(file).parent_path());
  write_file(file, text.str());
}

}  // namespace cnnbench
