#pragma once

#include "results/page/sections.hpp"

namespace cnnbench::site {

/// Overview, Summary, Results and Scripts.
Document make_page(const std::vector<System>& systems, const std::vector<Listing>& scripts);

}  // namespace cnnbench::site
