#pragma once

#include "results/score/weights.hpp"

namespace cnnbench::page {

/// What a centre adds to its page (docs/page.md).
struct Site {
  std::string title{};
  std::vector<std::string> introduction{};  ///< in paragraphs
  std::vector<std::string> advice{};
  std::string job_script{};
  std::string logo{};  ///< as a `data:` address
  std::string contact{};
  std::vector<fs::path> references{};
  std::optional<Yaml> base{};
  Weights weights{};
  std::optional<Yaml> prices{};
};

Site read_site(const fs::path& file);

/// A site file with every key in a comment.
extern const char* const kSiteTemplate;

}  // namespace cnnbench::page
