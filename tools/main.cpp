#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "tools/commands.h"

namespace tachylite::tools {
namespace {

constexpr int kFailed = 1;
constexpr int kMisused = 2;

/// An option that may be repeated, and each time takes one list between commas.
CLI::Option* add_list(CLI::App& command, const char* name, std::vector<std::string>& items, const char* description) {
  return command.add_option(name, items, description)->delimiter(',')->allow_extra_args(false)->type_name("LIST");
}

void add_compile(CLI::App& app) {
  struct Arguments : CompileRequest {
    std::vector<std::string> pass_names;
    std::string form = "ir";
    bool lists_passes = false;
  };
  static const std::map<std::string, Emit> kForms = {{"ir", Emit::ir},
                                                     {"kernel", Emit::kernel},
                                                     {"asm", Emit::assembly},
                                                     {"binary", Emit::binary},
                                                     {"stats", Emit::statistics}};

  const auto given = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("compile", "Compiles one shader, and shows what comes of it");
  command.add_option("FILE", given->file, "SPIR-V, its assembly, GLSL or text IR; - is standard input");
  command.add_option("--target", given->target, "The device to compile for; `tachylite info` lists them");
  command.add_option("--emit", given->form, "What to write")->check(CLI::IsMember(kForms))->capture_default_str();
  command.add_option("-o,--output", given->output, "Where to write it, in place of standard output");
  const CLI::Option* passes =
      add_list(command, "--passes", given->pass_names, "Runs just these; `none` shows the shader as read");
  add_list(command, "--print-after", given->print_after,
           "Prints the IR to standard error after these passes, or `all`");
  add_list(command, "--option", given->options, "Changes the target's compiler options, as NAME or NAME=VALUE");
  command.add_option("--entry", given->entry_point, "The entry point, where there are several");
  command.add_option("--stage", given->stage, "The stage, where the file does not say or has several");
  command.add_flag("--list-passes", given->lists_passes, "Lists the passes");
  command.callback([given, passes] {
    if (given->lists_passes) return fmt::print("{}", list_passes());
    if (given->file.empty()) throw CLI::RequiredError("FILE");
    std::erase_if(given->pass_names, [](const std::string& name) { return name == "none" || name.empty(); });
    if (passes->count() != 0) given->passes = given->pass_names;
    given->emit = kForms.at(given->form);
    compile(*given);
  });
}

void add_run(CLI::App& app, const std::vector<std::string>& program) {
  const auto targets = std::make_shared<std::string>();
  CLI::App& command =
      *app.add_subcommand("run", "Runs a Vulkan program on this driver alone: run -- PROGRAM ARGUMENT...");
  command.add_option("--target", *targets, "The devices that the program sees, between commas");
  command.allow_extras();
  command.callback([targets, program, &command] {
    if (program.empty()) throw CLI::RequiredError("-- PROGRAM");
    if (command.remaining_size() != 0) throw CLI::ExtrasError(command.remaining());
    throw CLI::RuntimeError(run_program(program, *targets));
  });
}

void add_sim(CLI::App& app) {
  const auto given = std::make_shared<SimulateRequest>();
  CLI::App& command = *app.add_subcommand("sim", "Runs machine code in a simulator");
  CLI::Option* file = command.add_option("FILE", given->file, "Assembly or an ELF file; - is standard input");
  command.add_option("--target", given->target, "The machine")->capture_default_str();
  command.add_flag("--trace", given->trace, "Prints each instruction and what it changed");
  command.add_option("--states", given->states, "Runs each program of a JSON Lines file, and prints its final state")
      ->excludes(file);
  command.add_option("--budget", given->budget, "The instructions that a program may take")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  CLI::Option* timing =
      command.add_option("--timing", given->timing, "Counts cycles on a machine: a JSON file, or `default`");
  command.add_option("--report", given->report, "Where those counts go, in place of standard error")->needs(timing);
  command.add_flag("--list", given->lists, "Prints the disassembly, and runs nothing")->needs(file);
  command.add_option("-o,--output", given->output, "Writes an ELF file, and runs nothing")->needs(file);
  command.callback([given] {
    if (given->file.empty() && given->states.empty()) throw CLI::RequiredError("FILE or --states");
    throw CLI::RuntimeError(simulate(*given));
  });
}

int run(int argc, char** argv) {
  // CLI11 reads lists in brackets, so it is not shown a program's own arguments.
  char** const end = argv + argc;
  char** const mark =
      argc > 1 && std::string_view(argv[1]) == "run" ? std::find(argv, end, std::string_view("--")) : end;

  CLI::App app("Tachylite, a Vulkan driver for a GPU made of software", "tachylite");
  app.set_version_flag("--version", "tachylite " TACHYLITE_VERSION);
  app.require_subcommand(0, 1);
  add_compile(app);
  add_sim(app);
  add_run(app, std::vector<std::string>(mark != end ? mark + 1 : end, end));
  app.add_subcommand("info", "Shows the driver, its targets, the CPU and the settings")->callback([] {
    fmt::print("{}", describe_installation());
  });
  try {
    app.parse(static_cast<int>(mark - argv), argv);
  } catch (const CLI::RuntimeError& error) {
    return error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kMisused;
  }
  if (!app.get_subcommands().empty()) return 0;
  write_to_log(app.help());
  return kMisused;
}

}  // namespace
}  // namespace tachylite::tools

int main(int argc, char** argv) {
  try {
    return tachylite::tools::run(argc, argv);
  } catch (const std::exception& error) {
    tachylite::log_message("{}", error.what());
    return tachylite::tools::kFailed;
  }
}
