#pragma once

#include "plan/plan.hpp"

namespace cnnbench {

/// Two per multiply-add of a direct convolution or a dense layer; nothing else counts.
double flops(const Plan& plan, const Operation& operation);

/// The size of everything the operation reads and writes, once each.
double bytes_moved(const Plan& plan, const Operation& operation);

}  // namespace cnnbench
