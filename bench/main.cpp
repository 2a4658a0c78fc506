#include <fnmatch.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "bench/report.h"
#include "samples/support/build_folder.h"

namespace tachylite::bench {
namespace {

constexpr int kExitBadResult = 1;
constexpr int kExitBadUsage = 2;

struct Options {
  std::vector<std::string> patterns;
  std::vector<Driver> drivers{{kOurDriver}, {"lavapipe"}, {"swiftshader"}};
  std::vector<std::string> only;
  Method method;
  unsigned rounds = 3;
  unsigned timeout_seconds = 300;
  bool small = false;
  bool list = false;
  bool json = false;
  bool cpu_time = false;
  bool in_process = false;
  bool inspection = false;
};

std::vector<std::string> usual_manifests(const std::string& driver) {
  if (driver == kOurDriver) return {support::built_driver_manifest()};
  if (driver == "swiftshader") {
    return {"/usr/lib/chromium/vk_swiftshader_icd.json", "/opt/google/chrome/vk_swiftshader_icd.json",
            "/usr/share/vulkan/icd.d/vk_swiftshader_icd.json"};
  }
  std::vector<std::string> manifests;
  for (const char* prefix : std::initializer_list<const char*>{std::getenv("CONDA_PREFIX"), "/usr/local", "/usr"}) {
    if (!prefix) continue;
    manifests.push_back(std::string(prefix) + "/share/vulkan/icd.d/lvp_icd.x86_64.json");
    manifests.push_back(std::string(prefix) + "/share/vulkan/icd.d/lvp_icd.json");
  }
  return manifests;
}

std::vector<Driver> chosen_drivers(const Options& options, const std::vector<Row>& rows) {
  const bool is_alone = options.in_process || options.inspection;
  std::vector<Driver> drivers;
  for (Driver driver : options.drivers) {
    const bool named = std::ranges::count(options.only, driver.name) != 0;
    const bool by_default = options.only.empty() && (!is_alone || driver.name == kOurDriver);
    if (!named && !by_default) continue;
    for (const std::string& manifest : usual_manifests(driver.name)) {
      if (driver.manifest.empty() && support::file_exists(manifest)) driver.manifest = manifest;
    }
    drivers.push_back(driver);
  }
  for (const YardstickKind& yardstick : kYardsticks) {
    const bool serves = std::ranges::any_of(rows, [&](const Row& row) { return yardstick.serves(row); });
    const bool by_default = serves && options.only.empty() && !is_alone;
    if (by_default || std::ranges::count(options.only, yardstick.name) != 0)
      drivers.push_back({yardstick.name, "built in"});
  }
  return drivers;
}

/// Where profiled runs write, for as long as it lasts.
class ProfileFolder {
 public:
  ProfileFolder() : path_((std::filesystem::temp_directory_path() / "tachylite-bench-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make the folder " + path_);
  }
  ~ProfileFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ProfileFolder(const ProfileFolder&) = delete;
  ProfileFolder& operator=(const ProfileFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::vector<Row> chosen_rows(const std::vector<std::string>& patterns) {
  const auto matches = [](const std::string& pattern, const Row& row) {
    return pattern == row.group || fnmatch(pattern.c_str(), row.name.c_str(), 0) == 0;
  };
  std::vector<Row> rows = all_rows();
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(rows, [&](const Row& row) { return matches(pattern, row); })) {
      throw std::runtime_error("no workload or group is named '" + pattern + "'; --list shows them");
    }
  }
  std::erase_if(rows, [&](const Row& row) {
    if (patterns.empty()) return row.group == kTenfoldGroup;
    return std::ranges::none_of(patterns, [&](const auto& text) { return matches(text, row); });
  });
  return rows;
}

RowResults measure_row(const Row& row, const Report& report, const Options& options) {
  const size_t count = report.drivers.size();
  RowResults results{row, std::vector<Measurement>(count)};
  for (unsigned round = 0; round < report.rounds; ++round) {
    for (size_t turn = 0; turn < count; ++turn) {
      const size_t i = (turn + round) % count;  // The drivers take turns at going first.
      const Driver& driver = report.drivers[i];
      Measurement& total = results.measurements[i];
      if (driver.manifest.empty()) total = {Status::absent, "no manifest was found"};
      if (total.status != Status::right) continue;
      total.add(options.in_process ? measure(row, driver, report.method)
                                   : measure_in_child(row, driver, report.method, options.timeout_seconds));
    }
  }
  return results;
}

/// A peer's faults are reported, but count against the run only if the peer was asked for by name.
bool succeeded(const Report& report, const Options& options) {
  for (const RowResults& results : report.rows) {
    for (size_t i = 0; i < report.drivers.size(); ++i) {
      const YardstickKind* yardstick = find_yardstick(report.drivers[i].name);
      const bool applies = yardstick == nullptr || yardstick->serves(results.row);
      const bool counts = !options.only.empty() || options.inspection || report.drivers[i].name == kOurDriver;
      if (applies && counts && results.measurements[i].status != Status::right) return false;
    }
  }
  return true;
}

int run(const Options& options) {
  const std::vector<Row> rows = chosen_rows(options.patterns);
  if (options.list) {
    for (const Row& row : rows)
      std::printf("%-16s %-13s %s\n", row.name.c_str(), row.group.c_str(), row.description.c_str());
    return EXIT_SUCCESS;
  }
  Report report{chosen_drivers(options, rows), options.method, options.in_process ? 1 : options.rounds};
  if (options.in_process && (rows.size() != 1 || report.drivers.size() != 1)) {
    throw std::runtime_error("--in-process takes one workload and one driver");
  }
  std::optional<ProfileFolder> profiles;
  if (options.inspection) {
    const std::string manifest = report.drivers.front().manifest;
    report.drivers.push_back({"checked", manifest, "TACHYLITE_CHECK", "1"});
    report.drivers.push_back({"profiled", manifest, "TACHYLITE_PROFILE", profiles.emplace().path()});
  }

  const bool shows_progress = isatty(STDERR_FILENO);
  for (const Row& row : rows) {
    if (shows_progress)
      std::fprintf(stderr, "\r\033[K[%zu/%zu] %s ", report.rows.size() + 1, rows.size(), row.name.c_str());
    report.rows.push_back(measure_row(row, report, options));
  }
  if (shows_progress) std::fputs("\r\033[K", stderr);
  const std::string text = options.json ? to_json(report) : to_markdown(report, options.cpu_time || options.in_process);
  std::fputs(text.c_str(), stdout);
  return succeeded(report, options) ? EXIT_SUCCESS : kExitBadResult;
}

void declare(CLI::App& app, Options& options) {
  const CLI::Range count(1, 1'000'000);
  app.add_option("names", options.patterns, "Workloads, groups or shell patterns (default: all but tenfold)");
  app.add_flag("--list", options.list, "List the workloads with their groups");
  std::vector<std::string> names;
  for (Driver& driver : options.drivers) {
    app.add_option("--" + driver.name, driver.manifest, "That driver's manifest (default: its usual place)")
        ->check(CLI::ExistingFile);
    names.push_back(driver.name);
  }
  for (const YardstickKind& yardstick : kYardsticks) names.emplace_back(yardstick.name);
  app.add_option("--only", options.only, "Run only these drivers, separated by commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(names));
  app.add_flag("--small", options.small,
               "Run tiny jobs, by default once and with no warm-up: a quick check of the results");
  app.add_option("--rounds", options.rounds, "Processes for each workload and driver")
      ->check(count)
      ->capture_default_str();
  app.add_option("--repeats", options.method.repeats, "Timed runs in each process")
      ->check(count)
      ->capture_default_str();
  app.add_option("--warm-up", options.method.warm_up_ms, "Milliseconds of untimed runs before them")
      ->check(CLI::Range(0, 1'000'000))
      ->capture_default_str();
  app.add_option("--timeout", options.timeout_seconds, "Seconds that each process may take")
      ->check(count)
      ->capture_default_str();
  app.add_flag("--in-process", options.in_process, "Run one workload on one driver in this process, for a profiler");
  app.add_flag("--inspection", options.inspection, "Compare Tachylite with itself while it checks, and profiles")
      ->excludes("--only", "--in-process");
  app.add_flag("--cpu-time", options.cpu_time, "Print the process's CPU time beside wall time");
  app.add_flag("--json", options.json, "Print JSON in place of Markdown");
  app.add_flag("--validate", options.method.validate,
               "Run under the Khronos validation layer, and fail on its messages");
  app.add_option("--pictures", options.method.pictures_folder, "Write the pictures to this folder")
      ->check(CLI::ExistingDirectory);
}

void apply_small(const CLI::App& app, Options& options) {
  options.method.size = Size::small;
  if (app.count("--rounds") == 0) options.rounds = 1;
  if (app.count("--repeats") == 0) options.method.repeats = 1;
  if (app.count("--warm-up") == 0) options.method.warm_up_ms = 0;
}

}  // namespace
}  // namespace tachylite::bench

int main(int argc, char** argv) {
  using namespace tachylite::bench;
  CLI::App app("Times verified Vulkan workloads on Tachylite, lavapipe and SwiftShader.", "tachylite-bench");
  Options options;
  try {
    declare(app, options);
    app.parse(argc, argv);
    if (options.small) apply_small(app, options);
    return run(options);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tachylite-bench: %s\n", error.what());
    return kExitBadUsage;
  }
}
