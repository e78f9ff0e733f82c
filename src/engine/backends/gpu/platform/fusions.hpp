#pragma once

#include "engine/backends/gpu/platform/algorithms.hpp"
#include "engine/plan/plan.hpp"

// The plan's operations for the vendor's library. Each takes the forward operation. All shapes come
// from the plan's buffers, since cuDNN does not notice a bias or scale of the wrong length.
namespace cnnbench::gpu {

/// `pass` is one of the three linear kinds. `kDx` and `kDy` stand for gradients, and `kWeights`
/// also for theirs.
Fusion convolution(const Plan& plan, const Call& forward, Pass pass);
/// The forward pass with its bias, and its ReLU if it has one.
Fusion convolution_with_bias(const Plan& plan, const Call& forward);

Fusion norm(const Plan& plan, const Call& forward);
/// With both a ReLU and a residual, it writes the latter's gradient to `kMasked`.
Fusion norm_gradient(const Plan& plan, const Call& forward);

Fusion pooling(const Plan& plan, const Call& forward);
Fusion pooling_gradient(const Plan& plan, const Call& forward);

/// What one side of a window's padding has more than the other, where that matters.
Window excess_padding(const Plan& plan, const Call& forward);

/// The zeros that the caller must put round a convolution's input for this pass. With uneven
/// padding, most of cuDNN 9.19's fp32 engines give a wrong weight gradient.
Window margin_of(const Plan& plan, const Call& forward, Pass pass);

}  // namespace cnnbench::gpu
