// Whatever the damage, a file gives results that make a table, or an error that names it.
// CNNBENCH_FUZZ_TRIALS makes these run longer.
#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "results/folder/results.hpp"
#include "results/folder/tables.hpp"
#include "results/import/import.hpp"

namespace cnnbench {
namespace {

void fuzz(const std::vector<std::string>& samples, const char* name) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / name;
  const auto pieces = split(
      "\n \r , ; \t \" - . 0 9e99 nan \xFF \xFF\xFE : = ( [ 99999999999999999999 | -- \\", ' ');
  const auto trials =
      parse_integer(environment_variable("CNNBENCH_FUZZ_TRIALS").value_or("")).value_or(3000);
  std::mt19937 random(1);
  std::int64_t accepted = 0;
  for (std::int64_t trial = 0; trial < trials; ++trial) {
    std::string text = samples[trial % samples.size()];
    for (auto edits = 1 + random() % 6; edits > 0 && !text.empty(); --edits) {
      const std::string copied = text.substr(random() % text.size(), 40);
      const std::string added = random() % 3 == 0 ? copied : pieces[random() % pieces.size()];
      const std::size_t at = random() % text.size();
      text.replace(at, random() % 8, added);
    }
    std::ofstream(file) << text;
    try {
      const std::vector<Result> results = import_results({file}, {}).results;
      ASSERT_GT(report_sheet(results).size(), 1U) << text;
      ASSERT_EQ(results_sheet(results).size(), results.size() + 1) << text;
      for (const Result& result : results)
        ASSERT_EQ(result.ok(), result.images_per_second > 0) << text;
      ++accepted;
    } catch (const InputError& error) {
      ASSERT_NE(std::string(error.what()).find(name), std::string::npos) << error.what();
    } catch (const std::exception& error) {
      FAIL() << error.what() << '\n' << text;
    }
  }
  EXPECT_GT(accepted, trials / 10);
  EXPECT_LT(accepted, trials);
}

TEST(Readers, SurviveDamagedLogs) {
  fuzz({"python tf_cnn_benchmarks.py --model resnet50 --use_fp16\nTensorFlow: 1.5\nModel: "
        "resnet50\nMode: training\n"
        "Batch size: 64 global\n 32 per device\nDevices: ['horovod/gpu:0', 'horovod/gpu:1']\n"
        "1\timages/sec: 9.0 +/- 0.0 (jitter = 0.0)\t7.1\ntotal images/sec: 18.25\nTraceback (most "
        "recent\n"
        "Command being timed: \"tf_cnn_benchmarks.py --model=vgg16\"\n(h:mm:ss or m:ss): "
        "1:02.5\nExit status: 1\n",
        "total images/sec: 1\n",
        "mpirun -n 2 python pytorch_synthetic_benchmark.py --model vgg16\n"
        "[1,0]<stdout>:Model: vgg16\nBatch size: 8\nNumber of GPUs: 2\n"
        "Iter #0: 4.5 img/sec per GPU\nTotal img/sec on 2 GPU(s): 9.0 +-0.1\n"
        "Total img/sec on 3 CPU(s): 8.0 +-0.1\n",
        "0: Model: a\n0: Batch size: 2 global\n1 per device\n"
        "Devices: ['horovod/gpu:0', 'horovod/gpu:1']\ntotal images/sec: 9.00\n"
        "1: Model: a\n1: Batch size: 2 global\n1 per device\n"
        "Devices: ['horovod/gpu:0', 'horovod/gpu:1']\ntotal images/sec: 9.01\n"},
       "job.log");
}

TEST(Readers, SurviveDamagedTables) {
  fuzz({"Title\nname_gpu;num_gpu;alexnet;vgg16\n\"A;1\";2;1.234,5;0\nB;1;3,5;OOM\n",
        "model,label,status,rate,unit,ci_low,order,cell\nvgg16,CPUx2,ok,3.5,images/s,3.1,d1 t0,a\n",
        "model,status,images_per_second,batch_size,sweep\nvgg16,ok,3.5,8,seed=1\n",
        "|#|机器|Card|resnet50（img/s）|Сеть|\n|-|-|-|-|-|\n|1|天河|A|３|2|\n|2|天河|B|4|OOM|\n",
        ",BS = 8,Ada,Note\nvgg16,1,2,x\nLater\n,BS = 8,Ada,Note\nlenet,3,4,\n",
        "model,seed,CPUx2 images/second a,CPUx2 time (seconds) a\nlenet,1,3.300,-\nlenet,2,-,-\n"},
       "table.csv");
}

}  // namespace
}  // namespace cnnbench
