// What the `tachylite` command can do. Each throws an Error with a message for the user.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tachylite::tools {

enum class Emit { ir, kernel, assembly, binary, statistics };

/// A target of `compile` alone, since no device runs it.
inline constexpr char kDxilTarget[] = "dxil";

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
  /// For an OpenCL kernel, as they were typed. Either may be empty.
  std::string local_size;
  std::vector<std::string> local_bytes;
  Emit emit = Emit::ir;
  /// For a capture: where to keep its statistics, and those of an earlier run. Either may be empty.
  std::string save;
  std::string against;
};

/// What is empty or false is left to the environment.
struct RunRequest {
  std::vector<std::string> command;
  std::string targets;
  std::string subgroup_size;
  bool check = false;
  bool check_nan = false;
  std::string report;
  std::string time_limit;
  std::string profile;
  bool counts = false;
  std::string follow;
};

struct SimulateRequest {
  /// If it is empty, the file decides.
  std::string target;
  /// One of these two: a program or kernels, or JSON Lines. "-" is standard input.
  std::string file;
  std::string states;
  /// The timing model and its report, and where the ELF file goes. Each may be empty.
  std::string timing;
  std::string report;
  std::string output;
  uint64_t budget = 1'000'000'000;
  bool trace = false;
  bool lists = false;
  /// A kernel's launch, as it was typed; see kernel_launch.h. Each may be empty.
  std::string kernel;
  std::string global_size;
  std::string local_size;
  std::string global_offset;
  std::vector<std::string> arguments;
};

/// Returns the exit status.
int simulate(const SimulateRequest& request);

void compile(const CompileRequest& request);
/// Its `file` is a folder that the capture layer has filled.
void compile_capture(const CompileRequest& request);
/// Gives the page's path, which is in the folder if `output` is empty.
std::string write_report(const std::string& folder, const std::string& output);
std::string list_passes();
std::string describe_installation();

/// The manifest of the driver that was built or installed with this program, if it is there.
std::optional<std::string> find_manifest();
/// Runs the program on our driver alone, and gives a shell's status. Without checks the program replaces this process.
int run_program(const RunRequest& request);
/// Replaces this process with the program, under the capture layer and on whichever driver it would have had.
int capture_program(const std::vector<std::string>& command, const std::string& folder);

}  // namespace tachylite::tools
