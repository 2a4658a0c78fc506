#include "tools/usage.h"

#include <fmt/core.h>

#include <sstream>
#include <string_view>

#include "base/settings.h"
#include "runtime/device.h"

namespace tachylite::tools {
namespace {

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(text.empty() ? "" : separator).append(item);
  return text;
}

/// What lies between backquotes becomes bold.
std::string to_roff(std::string_view text) {
  std::string roff = "\\&";
  bool is_bold = false;
  for (const char letter : text) {
    if (letter == '`') {
      is_bold = !is_bold;
      roff += is_bold ? "\\fB" : "\\fR";
    } else {
      roff += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
    }
  }
  return roff;
}

std::string entry(std::string_view title, std::string_view text) {
  return fmt::format(".TP\n{}\n{}\n", to_roff(title), to_roff(text));
}

std::string describe_command(const CommandUsage& command) {
  std::string text = fmt::format(".SS tachylite {}\n{}.\n", command.name, to_roff(command.description));
  for (const OptionUsage& option : command.options) {
    const std::string value = option.choices.empty() ? option.value : join(option.choices, "|");
    text += entry(fmt::format("`{}` {}", join(option.names, ", "), value), option.description + ".");
  }
  return text;
}

std::string describe_variables() {
  std::string text;
  std::istringstream table(describe_settings());
  for (std::string row; std::getline(table, row);) {
    if (!row.starts_with("| `TACHYLITE_")) continue;
    std::vector<std::string> cells;
    for (size_t start = 2, end; (end = row.find(" |", start)) != std::string::npos; start = end + 3) {
      cells.push_back(row.substr(start, end - start));
    }
    text += entry(cells.at(0), fmt::format("{}. It takes {}. Default: {}.", cells.at(3), cells[1], cells[2]));
  }
  return text;
}

}  // namespace

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const runtime::Target& target : runtime::all_targets()) names.emplace_back(target.name);
  return names;
}

std::string manual_page(const std::vector<CommandUsage>& commands) {
  std::string page = R"(.TH TACHYLITE 1 "" "Tachylite )" TACHYLITE_VERSION R"("
.SH NAME
tachylite \- a Vulkan driver for a GPU made of software
.SH SYNOPSIS
.B tachylite
.I COMMAND
.RI [ OPTION ...]
.br
.B tachylite
.BR \-\-help " | " \-\-version
.SH DESCRIPTION
The driver runs Vulkan programs on the CPU or on a simulated GPU.
Once it is installed, the Vulkan loader lists it after any real GPU.
This command runs a program on that driver alone, checks and profiles its shaders, and compiles shaders offline.
.SH COMMANDS
)";
  for (const CommandUsage& command : commands) page += describe_command(command);
  return page + ".SH ENVIRONMENT\nThe driver and the command both read these.\n" + describe_variables() +
         R"(.SH EXIT STATUS
0 for success, 1 for a failure and 2 for wrong usage.
.B run
gives the program's status, or 3 in place of 0 if a check found a fault.
.SH EXAMPLES
.nf
tachylite run \-\- vkcube
tachylite run \-\-check \-\- ./my\-tests
tachylite compile blur.comp \-\-emit asm
.fi
.SH SEE ALSO
.BR vulkaninfo (1),
and the pages in
.I share/doc/tachylite/docs
under the installation's prefix.
)";
}

std::string bash_completion(const std::vector<CommandUsage>& commands) {
  std::vector<std::string> names;
  std::string values;
  std::string options;
  for (const CommandUsage& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> flags = {"--help"};
    for (const OptionUsage& option : command.options) {
      for (const std::string& name : option.names) {
        if (name.starts_with("-")) flags.push_back(name);
        if (option.choices.empty()) continue;
        values += fmt::format("    '{} {} '*) words='{}' ;;\n", command.name, name, join(option.choices, " "));
      }
    }
    options += fmt::format("    '{} '*' -') words='{}' ;;\n", command.name, join(flags, " "));
  }
  return fmt::format(R"script(# Completes the tachylite command in bash. Where it offers nothing, bash offers files.
_tachylite() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  COMPREPLY=()
  if [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *' -- '* ]]; then
    [[ $before != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  fi
  case "${{COMP_WORDS[1]}} $before ${{word:0:1}}" in
{}{}  esac
  ((COMP_CWORD > 1)) || words='{} --help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _tachylite tachylite
)script",
                     values, options, join(names, " "));
}

}  // namespace tachylite::tools
