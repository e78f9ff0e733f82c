#include "worker/protocol/deviation.hpp"

#include "schema/record.hpp"

namespace cnnbench {

Json deviations_to_json(const std::vector<Deviation>& deviations) {
  Json json = Json::array();
  for (const auto& [what, node, role, rank, step, error] : deviations)
    json.push_back({what, node, role, rank, step, error});
  return json;
}

std::vector<Deviation> deviations_from_json(const Json& json) {
  std::vector<Deviation> deviations;
  for (const Json& row : json) {
    deviations.push_back(
        {row.at(0), row.at(1), row.at(2), row.at(3), row.at(4), decoded<double>(row.at(5))});
  }
  return deviations;
}

}  // namespace cnnbench
