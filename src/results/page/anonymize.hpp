#pragma once

#include <map>
#include <string>

#include "schema/result.hpp"

namespace cnnbench::page {

/// Takes out users, home paths, hosts, accounts and e-mail addresses. It first learns the names
/// from all that will be published, so that it also finds them where nothing marks them as such.
class Anonymizer {
 public:
  Anonymizer();

  void learn_result(const Result& result);
  void learn_text(const std::string& text);

  std::string clean(const std::string& text) const;
  void clean_result(Result& result) const;

 private:
  void learn_host(const std::string& name);

  std::map<std::string, std::string> replacements_;
  int hosts_ = 0;
};

}  // namespace cnnbench::page
