#pragma once

#include "results/page/content.hpp"

namespace cnnbench::page {

/// Takes out users, home paths, hosts, accounts and e-mail addresses. The site's own words stay.
void anonymize(Content& content);

}  // namespace cnnbench::page
