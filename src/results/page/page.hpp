#pragma once

#include "results/page/content.hpp"

namespace cnnbench::page {

Document make_page(const Content& content);

}  // namespace cnnbench::page
