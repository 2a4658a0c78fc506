// A device's checker, profiler and printf. README.md says how their parts fit together.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <cstddef>
#include "base/inspect_settings.h"

namespace tachylite {
namespace ir {
class Shader;
}
namespace probes {
class Catalog;
}
}  // namespace tachylite

namespace tachylite::runtime {

class Device;
class Kernel;
class Worker;

namespace inspect {

class Findings;
class Names;
class Profile;
class Watchdog;

/// For the application's debug messengers.
struct Message {
  bool is_error = false;
  std::string id;
  std::string text;
};

/// Thread-safe. Every device has one, which does nothing until a setting or a shader's printf asks.
class Inspector {
 public:
  explicit Inspector(Device& device);
  /// Writes what has not been written yet.
  ~Inspector();

  const InspectSettings& settings() const { return settings_; }
  bool is_active() const { return is_active_; }
  const std::shared_ptr<probes::Catalog>& catalog() const { return catalog_; }
  Names& names() const { return *names_; }
  Findings& findings() const { return *findings_; }
  /// These two are null unless their settings ask for them.
  Profile* profile() const { return profile_.get(); }
  Watchdog* watchdog() const { return watchdog_.get(); }

  /// Makes a kernel with `make`, which finishes and compiles it, and wraps that in whatever must time its calls.
  std::unique_ptr<Kernel> compile(const ir::Shader& kernel, const std::string& name,
                                  const std::function<std::unique_ptr<Kernel>()>& make);

  /// Hands over the messages that have come since the last call. It is quick when there are none.
  std::vector<Message> take_messages() const;
  /// Brings the files of findings and of the profile up to date, unless that would take too great a share of the time.
  void save(bool whatever_it_takes) const noexcept;

 private:
  const InspectSettings& settings_;
  const bool is_active_;
  std::shared_ptr<probes::Catalog> catalog_;
  std::unique_ptr<Names> names_;
  std::unique_ptr<Findings> findings_;
  std::unique_ptr<Profile> profile_;
  std::unique_ptr<Watchdog> watchdog_;
};

/// Puts its own lifetime in the trace, on the thread that it is made on, as time spent compiling. That time does not
/// count against the time limit.
class CompilationSpan {
 public:
  /// Both strings must outlive it.
  CompilationSpan(const Inspector& inspector, std::string_view step, std::string_view subject = {});
  ~CompilationSpan();
  CompilationSpan(const CompilationSpan&) = delete;
  CompilationSpan& operator=(const CompilationSpan&) = delete;

 private:
  Profile* profile_;
  Watchdog* watchdog_;
  std::string_view step_;
  std::string_view subject_;
  uint64_t start_ns_ = 0;
};

/// Serves abi::Unit::probe.
void call_probe_unit(Worker& worker, std::byte* exchange, uint64_t lane_mask, uint32_t lanes);

}  // namespace inspect
}  // namespace tachylite::runtime
