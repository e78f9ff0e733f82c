#pragma once

#include "results/page/sections.hpp"

namespace cnnbench::page {

/// Overview, Summary, Results and Scripts.
Document make_page(const std::vector<System>& systems, const std::vector<Listing>& scripts);

}  // namespace cnnbench::page
