#include <iostream>
#include <thread>

#include "base/fold.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "cli/matrix_file.hpp"
#include "cli/matrix_notes.hpp"
#include "run/campaign/result_folder.hpp"
#include "run/slurm/fabric_job.hpp"
#include "run/slurm/nodes.hpp"
#include "run/slurm/slurm.hpp"
#include "run/slurm/status.hpp"

namespace cnnbench {
namespace {

class Submitter {
 public:
  explicit Submitter(const Arguments& arguments)
      : arguments_(arguments),
        overrides_{arguments.all("set"), arguments.all("only")},
        path_(find_matrix(arguments.all("MATRIX").at(0))),
        matrix_(read_matrix(path_, overrides_, this_machine())),
        submission_(fs::absolute(
            arguments.value("out").value_or(default_result_folder(matrix_.cells[0].system)))) {
    const bool each_node = arguments.on("each-node");
    const std::string request =
        join({matrix_.text, join(overrides_.set, "\n"), join(overrides_.only, "\n")}, "\n");
    if (Submission::exists(folder()) &&
        (submission_.request != request || submission_.each_node != each_node)) {
      if (!submission_.was_refused())
        throw InputError("{} was submitted with another matrix or options; choose another --out",
                         folder().string());
      submission_.entries.clear();
    }
    if (folder().string().find_first_of("\"\\\n") != std::string::npos)
      throw InputError("sbatch cannot write to {}", quote(folder().string()));
    submission_.request = request;
    submission_.each_node = each_node;
    submission_.expect = matrix_.expect;
    jobs_ = each_node ? std::vector{plan_node_job(matrix_, overrides_)}
                      : plan_jobs(matrix_, overrides_, slurm::most_tasks());
    if (each_node) add_fabric_job();
    for (BatchJob& job : jobs_) {
      if (!each_node && submission_.entries.contains(job.name))
        job.tasks = submission_.entries[job.name].tasks;
      if (const auto deadline = arguments.value("deadline"))
        job.options["deadline"] = plain_option("deadline", *deadline);
      if (const auto nodes = arguments.value("nodelist"); nodes && !each_node)
        job.options["nodelist"] = plain_option("nodelist", *nodes);
    }
  }

  /// Says where the jobs will do more or less than the matrix seems to ask.
  void print_notes() const {
    // An acceptance test judges nodes and not toolchains, and sets its own repeats.
    if (!submission_.each_node) std::cerr << repeats_note(matrix_.cells);
    std::cerr << module_tree_notes(matrix_.cells);
    const Expectations& expect = matrix_.expect;
    if (!submission_.each_node && (expect.cores > 0 || expect.gpus > 0 || !expect.places.empty()))
      std::cerr << "`expect` is not judged here, only by `submit --each-node` and `run`\n";
    Machine larger = this_machine();
    larger.gpus += 2;
    if (read_matrix(path_, overrides_, larger).cells.size() == matrix_.cells.size()) return;
    std::cerr << (std::ranges::count(jobs_[0].arguments, "--only=device=cpu") > 0
                      ? "The matrix has no `devices`, so only CPUs are benchmarked\n"
                      : "A job that is given more GPUs than this node has will run more cells; "
                        "name `devices` by `count` or `ids` to fix their number\n");
  }

  void print_scripts() const {
    for (const BatchJob& job : jobs_) std::cout << script(job) << '\n';
    std::cerr << fmt::format("{} in {}; nothing was submitted\n",
                             counted(std::ssize(matrix_.cells), "cell"),
                             counted(std::ssize(jobs_), "job script"));
  }

  /// Returns whether all that was due is submitted.
  bool submit() {
    if (!slurm::is_installed())
      throw Error(
          "`submit` needs Slurm, whose commands are not on the PATH; `cnnbench run` runs a matrix "
          "here");
    slurm::queued_jobs(clusters_of(jobs_[0]));  // shows that Slurm answers
    const std::vector<slurm::Node> nodes =
        submission_.each_node ? list_nodes() : std::vector<slurm::Node>{};
    const Claim claim =
        Submission::exists(folder()) ? Claim(folder()) : claim_result_folder(folder(), false);
    for (const char* name : {"logs", "scripts", submission_.each_node ? "nodes" : "parts"})
      fs::create_directories(folder() / name);
    write_file(folder() / "matrix.yaml", matrix_.text);
    for (const BatchJob& job : jobs_) write_file(script_path(job.name), script(job));
    std::vector<Order> due = submission_.each_node ? due_nodes(nodes) : due_jobs();
    adopt_lost_jobs(due);
    const auto queued = submission_.queued();
    std::erase_if(due, [&](const Order& order) { return queued.contains(order.name); });
    submission_.save();
    const auto takes_jobs = [](const slurm::Node& node) { return node.trouble.empty(); };
    bool complete = std::ranges::all_of(nodes, &slurm::Node::listed) &&
                    (nodes.empty() || std::ranges::any_of(nodes, takes_jobs));
    for (const Order& order : due) complete = submit_one(order) && complete;
    if (!arguments_.on("wait")) submit_merge(due);
    std::cerr << (submission_.was_refused() ? "Nothing was submitted. The matrix's `slurm` takes "
                                              "options of sbatch, such as account and partition\n"
                                            : fmt::format("Follow it with: cnnbench status {}\n",
                                                          shell_quote(folder().string())));
    return complete;
  }

  /// The jobs outlast a controller that is busy or restarts, so this does too.
  void wait() const {
    constexpr double kLongestSilence = 3600;
    double answered = monotonic_seconds();
    for (int pause = 1;; pause = std::min(30, pause + 1)) {
      try {
        if (submission_.queued().empty()) return;
        answered = monotonic_seconds();
      } catch (const Error& error) {
        if (monotonic_seconds() > answered + kLongestSilence) throw;
        std::cerr << fmt::format("Still waiting, though Slurm does not answer: {}\n", error.what());
      }
      std::this_thread::sleep_for(std::chrono::seconds(pause));
    }
  }

  const fs::path& folder() const { return submission_.folder; }

 private:
  /// One call of sbatch.
  struct Order {
    std::string name;  ///< of its entry
    const BatchJob* job;
    std::vector<std::string> options{};
  };

  void add_fabric_job() {
    try {
      if (auto job = plan_fabric_job(path_, matrix_, overrides_, jobs_[0])) jobs_.push_back(*job);
    } catch (const InputError& error) {
      std::cerr << fmt::format("No job will test the links between the nodes: {}\n", error.what());
    }
  }

  static std::string clusters_of(const BatchJob& job) {
    return value_or(job.options, "clusters", "");
  }

  static std::string plain_option(const char* name, const std::string& value) {
    if (value.find_first_of("\"\\\n ") != std::string::npos)
      throw InputError("--{} cannot be {}", name, quote(value));
    return value;
  }

  fs::path script_path(const std::string& name) const {
    return folder() / "scripts" / (name + ".slurm");
  }
  std::string script(const BatchJob& job) const {
    if (!submission_.each_node) return job_script(job, folder());
    return &job == jobs_.data() ? node_script(job, folder()) : fabric_script(job, folder());
  }

  std::vector<Order> due_jobs() {
    std::vector<Order> due;
    for (const BatchJob& job : jobs_) {
      submission_.entries[job.name].tasks = job.tasks;
      due.push_back({job.name, &job});
    }
    return due;
  }

  std::vector<slurm::Node> list_nodes() const {
    SlurmOptions site = matrix_.cells[0].device.slurm;
    const std::string list = site["nodelist"] =
        arguments_.value("nodelist").value_or(site["nodelist"]);
    std::vector<slurm::Node> nodes = slurm::list_nodes(site);
    if (std::ranges::none_of(nodes, &slurm::Node::listed)) {
      throw InputError(
          "Slurm lists no nodes{}{}", list.empty() ? "" : " named " + quote(list),
          site["partition"].empty() ? "" : " in the partition " + quote(site["partition"]));
    }
    return nodes;
  }

  std::vector<Order> due_nodes(const std::vector<slurm::Node>& nodes) {
    std::set<std::string> passed;
    for (const NodeVerdict& node : submission_.judge()) {
      if (node.verdict == "pass") passed.insert(node.name);
    }
    std::vector<Order> due;
    for (const slurm::Node& node : nodes) {
      submission_.entries[node.name].excuse = node.trouble;
      if (node.trouble.empty() && !passed.contains(node.name))
        due.push_back({node.name, jobs_.data(), node.options});
    }
    if (jobs_.size() > 1) add_fabric_order(nodes, due);
    return due;
  }

  /// It takes the nodes that have passed too, since a link has two ends.
  void add_fabric_order(std::vector<slurm::Node> nodes, std::vector<Order>& due) {
    std::erase_if(nodes, [](const slurm::Node& node) { return !node.trouble.empty(); });
    if (nodes.size() < 2) {
      std::cerr << "No job will test the links between the nodes, which takes two of them\n";
    } else if (!due.empty() || !submission_.entries.contains(kFabricEntry) ||
               !submission_.judge_fabric().empty()) {
      std::vector<std::string> options = nodes[0].options;
      std::erase_if(options,
                    [](const std::string& option) { return option.starts_with("--nodelist"); });
      options.push_back("--nodelist=" + join(each(nodes, &slurm::Node::name), ","));
      options.push_back(fmt::format("--nodes={}", nodes.size()));
      due.push_back({kFabricEntry, &jobs_[1], options});
    }
  }

  /// An sbatch that timed out may have submitted its job all the same. Its script gives it away.
  void adopt_lost_jobs(const std::vector<Order>& orders) {
    std::map<std::string, std::vector<slurm::Job>> queues;
    for (const Order& order : orders) {
      Submission::Entry& entry = submission_.entries[order.name];
      if (!entry.job.empty() || entry.attempts == 0) continue;
      const auto [queue, is_new] = queues.try_emplace(clusters_of(*order.job));
      if (is_new) queue->second = slurm::queued_jobs(queue->first);
      for (const slurm::Job& job : queue->second) {
        if (job.script.starts_with(script_path(order.job->name).string()) &&
            (!submission_.each_node || job.nodes == order.name || order.name == kFabricEntry))
          note_job(order.name, job);
      }
    }
  }

  void note_job(const std::string& name, const slurm::Job& job) {
    Submission::Entry& entry = submission_.entries[name];
    if (entry.job != job.id) std::cerr << fmt::format("Submitted {} as job {}\n", name, job.id);
    entry.job = job.id;
    entry.cluster = job.cluster;
    entry.excuse.clear();
  }

  bool submit_one(const Order& order) {
    Submission::Entry& entry = submission_.entries[order.name];
    ++entry.attempts;
    entry.job.clear();
    submission_.save();
    std::vector<std::string> arguments;
    if (submission_.each_node) arguments.push_back(submission_.attempt_folder(order.name));
    while (entry.job.empty()) {
      try {
        note_job(order.name, slurm::submit(script_path(order.job->name), order.options, arguments));
      } catch (const Error& error) {
        if (dynamic_cast<const slurm::LimitError*>(&error) != nullptr && arguments_.on("wait") &&
            !submission_.queued().empty()) {
          std::this_thread::sleep_for(std::chrono::seconds(20));
          continue;
        }
        entry.excuse = error.what();
        if (entry.excuse.find("timed out") != std::string::npos) adopt_lost_jobs({order});
        if (entry.job.empty())
          std::cerr << fmt::format("{} is not submitted: {}\n", order.name, error.what());
        break;
      }
    }
    submission_.save();
    return !entry.job.empty();
  }

  void submit_merge(const std::vector<Order>& due) {
    try {
      const auto queued = values_in(submission_.queued());
      if (queued.empty()) return;
      const std::string& cluster = queued[0].cluster;
      if (std::ranges::any_of(queued, [&](const auto& entry) { return entry.cluster != cluster; }))
        throw Error("they are on several clusters");
      // It goes where the others went, since all other nodes may be reserved, but not to one node.
      std::vector<std::string> options = due.empty() ? std::vector<std::string>{} : due[0].options;
      std::erase_if(options,
                    [](const std::string& option) { return option.starts_with("--node"); });
      if (!cluster.empty()) options.push_back("--clusters=" + cluster);
      options.push_back("--dependency=afterany:" +
                        join(each(queued, &Submission::Entry::job), ":"));
      write_file(script_path("merge"), merge_script(jobs_[0], folder()));
      const slurm::Job job = slurm::submit(script_path("merge"), options);
      submission_.merge = {.job = job.id, .cluster = job.cluster};
      submission_.save();
    } catch (const Error& error) {
      std::cerr << fmt::format("No job will join the results ({}); `cnnbench status` does it too\n",
                               error.what());
    }
  }

  const Arguments& arguments_;
  Overrides overrides_;
  fs::path path_;
  Matrix matrix_;
  Submission submission_;
  std::vector<BatchJob> jobs_;
};

int submit(const Arguments& arguments) {
  Submitter submitter(arguments);
  submitter.print_notes();
  if (arguments.on("dry-run")) {
    submitter.print_scripts();
    return kExitOk;
  }
  const bool complete = submitter.submit();
  if (arguments.on("wait")) submitter.wait();
  JobLookup lookup;
  const StatusReport status = refresh_status(submitter.folder(), lookup);
  std::cout << status.text;
  return complete && (status.all_well() || !arguments.on("wait")) ? kExitOk : kExitNotOk;
}

}  // namespace

Command submit_command() {
  return {"submit",
          "Run a matrix as Slurm jobs, and join their results",
          {kMatrixOption,
           flag_with("out", "DIR",
                     "The folder for the results; give it again to finish what is missing "
                     "(default: results/SYSTEM-DATE-TIME)"),
           kSetOption,
           kOnlyOption,
           {"each-node", kSwitch, "Run the matrix on every node, as an acceptance test"},
           flag_with("nodelist", "NODES", "Use these nodes, such as n[1-40]"),
           flag_with("deadline", "TIME", "Drop jobs that cannot end by then, such as now+8hours"),
           {"wait", kSwitch, "Return when the jobs have ended"},
           {"dry-run", kSwitch, "Print the scripts, and submit nothing"}},
          submit,
          {"cnnbench submit matrix.yaml --out results/cluster",
           "cnnbench submit matrix.yaml --set 'slurm={partition: short, time: 60}' --wait",
           "cnnbench submit acceptance --each-node --nodelist 'n[1-40]' --out results/new-nodes"}};
}

}  // namespace cnnbench
