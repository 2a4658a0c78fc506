// What the `tachylite` command can do. Each throws an Error with a message for the user.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tachylite::tools {

enum class Emit { ir, kernel, assembly, binary, statistics };

struct CompileRequest {
  /// "-" is standard input, or for `output` standard output.
  std::string file;
  std::string output = "-";
  /// These three may be empty.
  std::string target;
  std::string stage;
  std::string entry_point;
  /// In place of the driver's own, when the IR is wanted, and otherwise before them.
  std::optional<std::vector<std::string>> passes;
  std::vector<std::string> print_after;
  std::vector<std::string> options;
  Emit emit = Emit::ir;
};

struct SimulateRequest {
  std::string target = "libresoc";
  /// One of these two: assembly or ELF, or JSON Lines. "-" is standard input.
  std::string file;
  std::string states;
  /// The timing model and its report, and where the ELF file goes. Each may be empty.
  std::string timing;
  std::string report;
  std::string output;
  uint64_t budget = 1'000'000'000;
  bool trace = false;
  bool lists = false;
};

/// Returns the exit status.
int simulate(const SimulateRequest& request);

void compile(const CompileRequest& request);
std::string list_passes();
std::string describe_installation();

/// The manifest of the driver that was built or installed with this program, if it is there.
std::optional<std::string> find_manifest();
/// Replaces this process with the program, on our driver alone. Returns only if it cannot, with a shell's status.
int run_program(const std::vector<std::string>& command, const std::string& targets);

}  // namespace tachylite::tools
