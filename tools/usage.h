// The command's own options, as a manual page and as a script for the shell.
#pragma once

#include <string>
#include <vector>

namespace tachylite::tools {

struct OptionUsage {
  /// With their dashes. A positional argument has none.
  std::vector<std::string> names;
  /// What its value is called; empty for a flag.
  std::string value;
  /// Empty if the value is free.
  std::vector<std::string> choices;
  std::string description;
};

struct CommandUsage {
  std::string name;
  std::string description;
  std::vector<OptionUsage> options;
};

std::vector<std::string> target_names();

/// In roff, for section 1.
std::string manual_page(const std::vector<CommandUsage>& commands);
std::string bash_completion(const std::vector<CommandUsage>& commands);

}  // namespace tachylite::tools
