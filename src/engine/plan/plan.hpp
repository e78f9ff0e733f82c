#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/graph/graph.hpp"
#include "engine/graph/parameters.hpp"
#include "engine/graph/activation.hpp"
#include "engine/plan/optimizer.hpp"
#include "schema/recipe.hpp"

namespace cnnbench {

constexpr int kNoBuffer = -1;

/// One tensor of the whole batch: activations, their gradients, or a max pool's choices.
struct Buffer {
  Shape shape;
  int element_bytes = 4;
  int stored_channels = 0;  ///< with the zeros that pad them
  std::int64_t offset = 0;  ///< in the arena, in bytes
};

/// A gradient kind takes the gradient of its forward kind's output as `inputs`. Where there are
/// several, their sum is meant.
enum class Kind {
  kLinear,  ///< a convolution, or a dense layer as one whose window covers its input; bias; ReLU
  kLinearInputGradient,
  kLinearWeightGradient,  ///< reads `saved_input`
  kNorm,                  ///< batch norm of the first input, plus the second if any; ReLU
  kNormRecompute,         ///< the same again, from the statistics that it left
  kNormGradient,          ///< `side` gets the second input's gradient
  kSum,                   ///< of all inputs; ReLU
  kReluGradient,          ///< zeroes a gradient where `saved_output` is; gives the bias's gradient
  kMaxPool,               ///< `side` gets the tap that won
  kMaxPoolGradient,       ///< `saved_input` is the forward `side`
  kAvgPool,
  kAvgPoolGradient,
  kConcat,
  kSlice,    ///< the channels from `first_channel` on
  kDropout,  ///< its own gradient, since the mask depends only on the node and the step
  kLoss,     ///< mean softmax cross-entropy; the output, if any, is the logits' gradient
  kUpdate,
  kActivation,
  kActivationGradient,  ///< reads `saved_input`, as the gradients below do
  kMultiply,
  kMultiplyGradient,  ///< `saved_output` is the factors, and `side` gets their gradient
  kLayerScale,
  kLayerScaleGradient,
  kLayerNorm,
  kLayerNormGradient,
  kUnfold  ///< each window of the images becomes one pixel's channels
};

template <>
struct EnumNames<Kind> {
  static constexpr auto kWhat = "kind of operation";
  static constexpr std::array kNames{"linear",
                                     "linear_input_gradient",
                                     "linear_weight_gradient",
                                     "norm",
                                     "norm_replay",
                                     "norm_gradient",
                                     "sum",
                                     "gate",
                                     "max_pool",
                                     "max_pool_gradient",
                                     "avg_pool",
                                     "avg_pool_gradient",
                                     "concat",
                                     "slice",
                                     "dropout",
                                     "loss",
                                     "update",
                                     "activation",
                                     "activation_gradient",
                                     "multiply",
                                     "multiply_gradient",
                                     "layer_scale",
                                     "layer_scale_gradient",
                                     "layer_norm",
                                     "layer_norm_gradient",
                                     "unfold"};
};

struct Call {
  Kind kind = Kind::kSum;
  int node = 0;  ///< the graph node whose settings and parameters apply
  std::vector<int> inputs{};
  int output = kNoBuffer;
  int side = kNoBuffer;
  int saved_input = kNoBuffer;
  int saved_output = kNoBuffer;
  bool relu = false;
  Activation activation = Activation::kNone;  ///< also ends a norm that has no residual
  Window window{};
  int first_channel = 0;

  std::vector<int> reads() const;
  std::vector<int> writes() const;
};

/// Operations that run in order, by position in the plan.
using Lane = std::vector<int>;

/// One lane runs on all cores. Several run at once, one on each pool.
struct Stage {
  std::vector<Lane> lanes;
};

struct PlanOptions {
  int pools = 1;
  int element_bytes = 4;
  bool fuse = true;
  bool inspect = false;   ///< keep the logits, and give the images a gradient too
  bool recompute = true;  ///< see `recompute_norms`
  bool in_place = true;   ///< an operation may write over what it reads last
  bool rich_norms =
      true;  ///< a norm may end in an activation, and take its gradient as several terms
  int channel_multiple = 1;
  int stem_multiple = 1;  ///< replaces that for images which only weights are applied to
  /// A convolution of thin images becomes a matrix product, which suits tensor cores far better.
  bool unfolds_stem = false;
  /// A weight gradient may still be running beside this many later operations.
  int weight_gradient_lag = 0;
};

/// One step, ready for a backend to run.
struct Plan {
  Graph graph;
  Recipe recipe;
  PlanOptions options;
  std::vector<Parameter> parameters{};
  std::vector<Buffer> buffers{};
  std::vector<Call> calls{};
  std::vector<Stage> stages{};
  std::vector<int> buffer_of{};  ///< each node's output; `kNoBuffer` where it is fused away
  std::int64_t arena_bytes = 0;
  int images = kNoBuffer;
  int logits = kNoBuffer;
  int image_gradient = kNoBuffer;

  int add_buffer(const Shape& shape);
  const Shape& shape(int buffer) const { return buffers.at(buffer).shape; }
  std::int64_t elements(int buffer) const { return shape(buffer).size() * recipe.batch_size; }
  std::int64_t pixels(int buffer) const { return shape(buffer).pixels() * recipe.batch_size; }
  std::int64_t bytes(int buffer) const {
    return pixels(buffer) * buffers[buffer].stored_channels * buffers[buffer].element_bytes;
  }

  /// Whether the buffer must hold its values from one step to the next.
  bool persists(int buffer) const;

  /// The id of a node's parameter, or -1 if it has none in that role.
  int parameter(int node, Role role) const;

  /// The forward operation that applies a node's weights.
  const Call& linear_call(int node) const;
};

Plan make_plan(const Graph& graph, const Recipe& recipe, const PlanOptions& options);

}  // namespace cnnbench
