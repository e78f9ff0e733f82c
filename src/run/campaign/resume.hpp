#pragma once

#include "run/campaign/result.hpp"

namespace cnnbench {

/// What a folder holds of a cell that is worth keeping: its `ok` runs, or its verdict if it
/// diverged or did not fit. Throws an `InputError` if those would now mean something else.
Record resume_record(const Result& stored, const Cell& cell, const Machine& machine,
                     const fs::path& folder);

/// Throws an `InputError` if the toolchain is not the one that gave the record's runs.
void require_same_toolchain(const Record& record, const Facts& preflight, const Cell& cell,
                            const fs::path& folder);

}  // namespace cnnbench
