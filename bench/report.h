#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/measure.h"

namespace tachylite::bench {

/// The name of the driver that the others, its peers, are compared with.
inline constexpr const char* kOurDriver = "tachylite";

struct RowResults {
  Row row;
  std::vector<Measurement> measurements;  ///< One for each driver.
};

struct GroupMean {
  std::string group;
  std::optional<double> speedup;  ///< The geometric mean, only if every row of the group that was run has a ratio.
  size_t rows;
};

struct Report {
  std::vector<Driver> drivers;
  Method method;
  unsigned rounds = 1;
  std::vector<RowResults> rows{};

  /// The faster peer's median time over ours. Only right results take part.
  std::optional<double> speedup(const RowResults& results) const;
  std::vector<GroupMean> means() const;
  /// The driver's own description of its device, if it ever opened one.
  std::string device(size_t driver) const;
};

double median(std::vector<double> samples);
const char* status_name(Status status);

/// With `cpu_time`, each wall time has the process's CPU time beside it.
std::string to_markdown(const Report& report, bool cpu_time);
std::string to_json(const Report& report);

}  // namespace tachylite::bench
