// Measuring one row of the table on one driver.
#pragma once

#include <string>
#include <vector>

#include "bench/workload.h"

namespace tachylite::bench {

struct Row {
  std::string name;
  std::string group;  ///< The rows of a group share a geometric mean.
  std::string description;
  const WorkloadKind* kind;
  bool cold;  ///< Times shader module to first result, at the small size with no cache.
};

/// This group is run only if it is asked for.
inline constexpr const char* kTenfoldGroup = "tenfold";

/// Every row, group by group.
std::vector<Row> all_rows();

struct Method {
  Size size = Size::full;
  unsigned repeats = 5;
  double warm_up_ms = 500;
  bool validate = false;
  std::string pictures_folder;  ///< If not empty, pictures are written there.
};

/// Has a column like a driver's, for some workloads, but is no peer.
struct YardstickKind {
  const char* name;
  MakeYardstick WorkloadKind::* make;

  bool serves(const Row& row) const { return !row.cold && row.kind->*make != nullptr; }
};

inline constexpr YardstickKind kYardsticks[] = {{"embree", &WorkloadKind::make_on_embree},
                                                {"cpp", &WorkloadKind::make_in_cpp}};

/// Null for a driver's name.
const YardstickKind* find_yardstick(const std::string& name);

struct Driver {
  std::string name;
  std::string manifest;  ///< Empty if the driver is absent.
  /// Only for a further column of ours, which is no peer: a variable to set, and its value.
  std::string setting{};
  std::string value{};
};

/// From best to worst.
enum class Status { right, wrong, failed, absent };

struct Measurement {
  Status status = Status::right;
  std::string detail;  ///< The comparison with the reference, or why there is no result.
  std::string device;
  std::vector<double> wall_ms;
  std::vector<double> cpu_ms;  ///< Of the whole process.
  double peak_mib = 0;         ///< The process's resident memory, up to the last timed run.

  /// Pools the samples, and keeps the worse status.
  void add(const Measurement& other);
};

/// Loads the driver into this process. A cold row is cold only if it is the first that the process measures.
Measurement measure(const Row& row, const Driver& driver, const Method& method);

/// Measures in a fresh child process, so the driver may crash or hang. This process must not have loaded a driver.
Measurement measure_in_child(const Row& row, const Driver& driver, const Method& method, unsigned timeout_seconds);

}  // namespace tachylite::bench
