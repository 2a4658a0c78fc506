#include "bench/report.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace tachylite::bench {
namespace {

using Cells = std::vector<std::string>;

/// Three significant digits, or all of the whole part.
std::string number(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*f", value < 1 ? 3 : value < 10 ? 2 : value < 100 ? 1 : 0, value);
  return text;
}

std::string time_cell(const Measurement& measurement, bool cpu_time) {
  if (measurement.status == Status::absent && measurement.detail.empty()) return "";
  if (measurement.status != Status::right) return status_name(measurement.status);
  return number(median(measurement.wall_ms)) + (cpu_time ? " (CPU " + number(median(measurement.cpu_ms)) + ")" : "");
}

std::string ratio_cell(std::optional<double> speedup) { return speedup ? number(*speedup) + "×" : "none"; }

size_t characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

/// Pads the cells so that the table also reads well as plain text. The columns after the first two hold numbers.
std::string table(std::vector<Cells> lines) {
  constexpr size_t kTextColumns = 2;
  std::vector<size_t> widths(lines[0].size());
  for (const Cells& cells : lines) {
    for (size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], characters(cells[i]));
  }
  Cells rules(widths.size());
  for (size_t i = 0; i < widths.size(); ++i)
    rules[i] = std::string(widths[i] - 1, '-') + (i < kTextColumns ? '-' : ':');
  lines.insert(lines.begin() + 1, rules);

  std::string text;
  for (const Cells& cells : lines) {
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths[i] - characters(cells[i]), ' ');
      text += "| " + (i < kTextColumns ? cells[i] + padding : padding + cells[i]) + " ";
    }
    text += "|\n";
  }
  return text;
}

bool has_peers(const Report& report) { return report.drivers.size() > 1 && report.drivers.back().setting.empty(); }

/// How many times the plain run's time it takes. CPU times of a few milliseconds are too erratic for this.
std::string cost_cell(const Measurement& measurement, const Measurement& plain) {
  if (measurement.status != Status::right || plain.status != Status::right) return ratio_cell(std::nullopt);
  return ratio_cell(median(measurement.wall_ms) / median(plain.wall_ms));
}

std::vector<Cells> table_lines(const Report& report, bool cpu_time) {
  const bool compares = has_peers(report);
  std::vector<Cells> lines{{"Name", "Work"}};
  for (const Driver& driver : report.drivers) lines[0].push_back(driver.name + ", ms");
  if (compares) lines[0].emplace_back("Speed-up");
  for (const Driver& driver : report.drivers) {
    if (!driver.setting.empty()) lines[0].push_back(driver.name + ", cost");
  }

  for (const GroupMean& mean : report.means()) {
    for (const RowResults& results : report.rows) {
      if (results.row.group != mean.group) continue;
      Cells& cells = lines.emplace_back(Cells{results.row.name, results.row.description});
      for (const Measurement& measurement : results.measurements) cells.push_back(time_cell(measurement, cpu_time));
      if (compares) cells.push_back(ratio_cell(report.speedup(results)));
      for (size_t i = 0; i < report.drivers.size(); ++i) {
        if (report.drivers[i].setting.empty()) continue;
        cells.push_back(cost_cell(results.measurements[i], results.measurements.front()));
      }
    }
    if (!compares) continue;
    Cells& cells =
        lines.emplace_back(Cells{"**" + mean.group + "**", "Geometric mean of " + std::to_string(mean.rows)});
    cells.resize(lines[0].size());
    cells.back() = "**" + ratio_cell(mean.speedup) + "**";
  }
  return lines;
}

}  // namespace

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples.at((samples.size() - 1) / 2) + samples.at(samples.size() / 2)) / 2;
}

const char* status_name(Status status) {
  constexpr const char* kNames[] = {"right", "wrong", "failed", "absent"};
  return kNames[int(status)];
}

std::optional<double> Report::speedup(const RowResults& results) const {
  std::optional<double> ours_ms;
  std::optional<double> peer_ms;
  for (size_t i = 0; i < drivers.size(); ++i) {
    if (results.measurements[i].status != Status::right || find_yardstick(drivers[i].name)) continue;
    if (!drivers[i].setting.empty()) continue;
    const double ms = median(results.measurements[i].wall_ms);
    std::optional<double>& best = drivers[i].name == kOurDriver ? ours_ms : peer_ms;
    best = std::min(ms, best.value_or(ms));
  }
  if (!ours_ms || !peer_ms) return std::nullopt;
  return *peer_ms / *ours_ms;
}

std::vector<GroupMean> Report::means() const {
  std::vector<GroupMean> means;
  for (const RowResults& results : rows) {
    if (means.empty() || means.back().group != results.row.group) means.push_back({results.row.group, 1.0, 0});
    GroupMean& mean = means.back();
    const std::optional<double> ratio = speedup(results);
    mean.speedup = mean.speedup && ratio ? std::optional(*mean.speedup * *ratio) : std::nullopt;
    ++mean.rows;
  }
  for (GroupMean& mean : means) {
    if (mean.speedup) mean.speedup = std::pow(*mean.speedup, 1.0 / double(mean.rows));
  }
  return means;
}

std::string Report::device(size_t driver) const {
  for (const RowResults& results : rows) {
    if (!results.measurements[driver].device.empty()) return results.measurements[driver].device;
  }
  return "";
}

std::string to_markdown(const Report& report, bool cpu_time) {
  std::string text = table(table_lines(report, cpu_time)) + "\nMedian wall times";
  if (report.method.size == Size::small) text += " at the small size, not the one stated";
  text += " (rounds: " + std::to_string(report.rounds) + ", repeats: " + std::to_string(report.method.repeats) + ").";
  text += has_peers(report) ? " The speed-up is the faster peer's time over Tachylite's.\n\n" : "\n\n";

  for (size_t i = 0; i < report.drivers.size(); ++i) {
    const Driver& driver = report.drivers[i];
    text += "- " + driver.name + ": ";
    if (driver.manifest.empty()) {
      text += "absent; give its manifest with --" + driver.name + "\n";
      continue;
    }
    text += (report.device(i).empty() ? driver.manifest : report.device(i)) + "\n";
    for (const RowResults& results : report.rows) {
      const Measurement& measurement = results.measurements[i];
      if (measurement.status == Status::right || measurement.detail.empty()) continue;
      text += "  - " + results.row.name + ", " + status_name(measurement.status) + ": " + measurement.detail + "\n";
    }
  }
  return text;
}

}  // namespace tachylite::bench
