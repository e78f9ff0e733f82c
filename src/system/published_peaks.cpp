#include "system/published_peaks.hpp"

namespace cnnbench {
namespace {

struct PublishedPeak {
  const char* names;             ///< without the brand, and with a comma between them
  std::array<double, 4> tflops;  ///< by `Precision`; 0 where we know of no figure
  int compute_units = 0;         ///< of a card whose partitions and tiles go by its name
};

// NVIDIA's figures without sparsity, which are half of those that its newer data sheets print. They
// were taken from projects that quote those sheets:
//   [1] Lightning-AI/pytorch-lightning, src/lightning/fabric/utilities/throughput.py
//   [2] stas00/ml-engineering, compute/accelerator/README.md
//   [3] www.nvidia.com/en-us/data-center/h100, as quoted by pytorch/torchtitan's get_peak_flops
constexpr auto kPublishedPeaks = std::to_array<PublishedPeak>({
    {"V100-SXM2-16GB,V100-SXM2-32GB", {15.7, 0, 0, 125}},      // [1]
    {"V100-PCIE-16GB,V100-PCIE-32GB", {14, 0, 0, 112}},        // [1]
    {"V100S-PCIE-32GB", {16.4, 0, 0, 130}},                    // [1]
    {"T4", {8.1, 0, 0, 65}},                                   // [1]
    {"A100-SXM4-40GB,A100-SXM4-80GB", {19.5, 156, 312, 312}},  // [1] [2]
    {"A100-PCIE-40GB,A100 80GB PCIe", {19.5, 156, 312, 312}},  // [1]
    {"A10", {31.2, 62.5, 125, 125}},                           // [1]
    {"A40", {37.4, 74.8, 149.7, 149.7}},              // [1] for tf32, of which 16 bits are twice
    {"L4", {30.3, 60, 121, 121}},                     // [1]
    {"L40", {90.5, 90.5, 181, 181}},                  // [1]
    {"L40S", {91.6, 183, 362, 362}},                  // [2]
    {"H100 80GB HBM3", {66.9, 494.7, 989.4, 989.4}},  // [1] [2]; this is the SXM card
    {"H100 PCIe", {51.2, 378, 756, 756}},             // [1] [2]
    {"H100 NVL", {0, 0, 835, 835}},                   // [3]
    {"H200", {66.9, 494.7, 989.4, 989.4}},            // [2]: as the H100 SXM
    {"B200", {0, 1125, 2250, 2250}},                  // [2]
    {"GB200", {0, 1250, 2500, 2500}},                 // [2]
    // AMD's and Intel's, from the same projects. Their figures for fp32 leave out the matrix units.
    {"Instinct MI250X", {0, 0, 383, 383}, 220},  // [2]; a framework sees each half alone
    {"Instinct MI300X,Instinct MI300X OAM,Instinct MI325X,Instinct MI325 OAM",
     {0, 0, 1300, 1300},
     304},                                         // [2]
    {"Instinct MI355X", {0, 0, 2500, 2500}, 256},  // [2]
    {"Data Center GPU Max 1550",
     {0, 0, 340.8, 0},
     512},  // torchtitan's get_peak_flops, at 1,300 MHz
});

}  // namespace

std::optional<double> published_tflops(std::string_view gpu, Precision precision,
                                       int compute_units) {
  for (const std::string_view brand : {"NVIDIA ", "Tesla ", "AMD ", "Intel(R) "}) {
    if (gpu.starts_with(brand)) gpu.remove_prefix(brand.size());
  }
  for (const PublishedPeak& peak : kPublishedPeaks) {
    const double tflops = peak.tflops.at(static_cast<std::size_t>(precision));
    if (tflops == 0 || std::ranges::count(split(peak.names, ','), gpu) == 0) continue;
    if (peak.compute_units == 0) return tflops;
    if (compute_units > 0) return tflops * compute_units / peak.compute_units;
  }
  return std::nullopt;
}

}  // namespace cnnbench
