#pragma once

namespace cnnbench {

/// What a setting or a column means to the code that treats them all alike.
enum Roles : unsigned {
  kNoRole = 0,

  // The parts of a cell's identity (identity.hpp), from the most to the least essential.
  kWork = 1U << 0U,      ///< decides what is computed
  kSetup = 1U << 1U,     ///< the system, devices and software that compute it
  kHardware = 1U << 2U,  ///< the very node and card
  kSampling = 1U << 3U,  ///< how long and how often it is timed

  kNotSwept = 1U << 4U,          ///< a setting with one value for the whole matrix
  kAsAsked = 1U << 5U,           ///< its column says what came of it, so identity takes the setting
  kUnmarked = 1U << 6U,          ///< `compare` does not mark a pair that differs in it
  kVerified = 1U << 7U,          ///< `verify` checks each of its values
  kNeedsPlaceholder = 1U << 8U,  ///< a `command` must be told any value but the default
  kHeldOnResume = 1U << 9U,      ///< a column that `--resume` finds unchanged, like every setting
  kExact = 1U << 10U,            ///< a number that the tables do not round
  kHasKeys = 1U << 11U,          ///< a setting that is written as a map
  kOfProbes = 1U << 12U,         ///< a swept setting that applies to probes
};

}  // namespace cnnbench
