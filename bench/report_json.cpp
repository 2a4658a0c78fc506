#include <nlohmann/json.hpp>

#include "bench/report.h"

namespace tachylite::bench {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json describe(const Measurement& measurement) {
  Json json{{"status", status_name(measurement.status)}, {"detail", measurement.detail}};
  if (measurement.status == Status::right) {
    json["wall_ms"] = median(measurement.wall_ms);
    json["cpu_ms"] = median(measurement.cpu_ms);
    json["peak_mib"] = measurement.peak_mib;
    json["wall_samples_ms"] = measurement.wall_ms;
  }
  return json;
}

}  // namespace

std::string to_json(const Report& report) {
  Json json{{"version", kFormatVersion},
            {"size", report.method.size == Size::small ? "small" : "full"},
            {"rounds", report.rounds},
            {"repeats", report.method.repeats}};
  for (size_t i = 0; i < report.drivers.size(); ++i) {
    json["drivers"][report.drivers[i].name] = {{"manifest", report.drivers[i].manifest}, {"device", report.device(i)}};
  }
  for (const RowResults& results : report.rows) {
    Json row{{"name", results.row.name}, {"group", results.row.group}, {"speedup", or_null(report.speedup(results))}};
    for (size_t i = 0; i < report.drivers.size(); ++i) {
      row["results"][report.drivers[i].name] = describe(results.measurements[i]);
    }
    json["rows"].push_back(row);
  }
  for (const GroupMean& mean : report.means()) json["geometric_means"][mean.group] = or_null(mean.speedup);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tachylite::bench
