#include "base/units.hpp"
#include "run/audit/jobs.hpp"
#include "run/slurm/accounting.hpp"
#include "system/audit/job_output.hpp"
#include "system/audit/ticket.hpp"

namespace cnnbench::audit {
namespace {

std::string accounting_verdict(const slurm::Accounting& record) {
  if (record.cpu_hours_allocated == 0) return "the job ended before it had run for a second";
  const std::string held = format_figure(record.cpu_hours_allocated);
  if (!record.cpu_hours_used)
    return fmt::format("the job held {} CPU-hours, and Slurm did not record how many it used",
                       held);
  return fmt::format("the job used {} of the {} CPU-hours that it held ({:.0f}%)",
                     format_figure(*record.cpu_hours_used), held,
                     100 * *record.cpu_hours_used / record.cpu_hours_allocated);
}

std::string accounting_ticket(const JobReport& job, const slurm::Accounting& record) {
  std::string text = job_title(job);
  if (record.jobs > 0)
    text += fmt::format(" ran on {} from {}, and", some_hosts(record.hosts), record.start);
  text += fmt::format(" ended at {} as {}. By Slurm's accounting{}, {}.", record.end,
                      join(record.states, " and "),
                      record.jobs > 1 ? fmt::format(" of its {} parts", record.jobs) : "",
                      accounting_verdict(record));
  if (record.cpu_hours_used) {
    text +=
        " Where a CPU of Slurm's is one of a core's two threads, a job that keeps every core "
        "busy with one thread shows 50%.";
    if (record.states != std::vector<std::string>{"COMPLETED"})
      text += " Slurm may have missed the time of processes that were killed.";
  }
  if (record.gpu_hours_allocated) {
    text += fmt::format(" It held {} GPU-hours, and ", format_figure(*record.gpu_hours_allocated));
    text += record.peak_gpu_percent
                ? fmt::format("the peak that Slurm recorded was {:.0f}% of one GPU.",
                              *record.peak_gpu_percent)
                : "Slurm did not record their use.";
  }
  return text;
}

}  // namespace

std::optional<Outcome> audit_finished_job(const std::string& id) {
  const auto record = slurm::read_accounting(id);
  if (!record) return {};
  const JobReport job{id, record->user, record->name, utc_text()};
  const std::string ticket = accounting_ticket(job, *record);
  Json json = job_to_json(job);
  json["hosts"] = record->hosts;
  json["status"] = "finished";
  json["verdict"] = accounting_verdict(*record);
  json["accounting"] = encode(*record);
  json["accounting"]["ticket"] = ticket;
  return Outcome{
      fmt::format("Job {} has ended. Only an audit of a running job can say why cores are "
                  "idle.\n\nFor a ticket:\n{}",
                  id, paragraph(ticket)),
      json};
}

}  // namespace cnnbench::audit
