#pragma once

namespace cnnbench::slurm {

/// The shell that `salloc` starts is on the login node, which is not what its user wants measured.
/// There this runs the program again on the allocation's first node, and does not return.
void enter_allocation();

}  // namespace cnnbench::slurm
