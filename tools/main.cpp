#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/log.h"
#include "tools/commands.h"
#include "tools/files.h"
#include "tools/usage.h"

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
  CLI::App& command = *app.add_subcommand("compile", "Compiles one shader or a capture, and shows what comes of it");
  command.add_option("FILE", given->file,
                     "SPIR-V, its assembly, GLSL or text IR; - is standard input. Or a capture's folder");
  command.add_option("--target", given->target, "`dxil`, or a device to compile for; `tachylite info` lists those");
  command.add_option("--emit", given->form, "What to write")->check(CLI::IsMember(kForms))->capture_default_str();
  command.add_option("-o,--output", given->output, "Where to write it, in place of standard output");
  const CLI::Option* passes =
      add_list(command, "--passes", given->pass_names, "Runs just these; `none` shows the shader as read");
  add_list(command, "--print-after", given->print_after,
           "Prints the IR to standard error after these passes, or `all`");
  add_list(command, "--option", given->options, "Changes the target's compiler options, as NAME or NAME=VALUE");
  command.add_option("--entry,--kernel", given->entry_point, "The entry point, where there are several");
  command.add_option("--stage", given->stage, "The stage, where the file does not say or has several");
  command.add_option("--local-size", given->local_size, "An OpenCL kernel's workgroup")->type_name("X[,Y[,Z]]");
  add_list(command, "--local-bytes", given->local_bytes, "The size of each of its arguments in local memory");
  command.add_option("--save", given->save, "Keeps a capture's statistics")->type_name("FILE");
  command.add_option("--against", given->against, "Shows how they differ from those that were kept")->type_name("FILE");
  command.add_flag("--list-passes", given->lists_passes, "Lists the passes");
  command.callback([given, passes, &command] {
    if (given->lists_passes) return write_file("-", list_passes());
    if (given->file.empty()) throw CLI::RequiredError("FILE");
    const bool is_capture = std::filesystem::is_directory(given->file);
    for (const std::string name : {"--emit", "--passes", "--print-after", "--entry", "--stage", "--local-size",
                                   "--local-bytes", "--save", "--against"}) {
      if (command.count(name) == 0 || is_capture == (name == "--save" || name == "--against")) continue;
      throw CLI::ValidationError(name,
                                 is_capture ? "it is for one shader, not a folder" : "it is for a capture's folder");
    }
    if (is_capture) return compile_capture(*given);
    std::erase_if(given->pass_names, [](const std::string& name) { return name == "none" || name.empty(); });
    if (passes->count() != 0) given->passes = given->pass_names;
    given->emit = kForms.at(given->form);
    if (given->target == kDxilTarget && command.count("--emit") == 0 && !given->passes) {
      given->emit = command.count("--output") != 0 ? Emit::binary : Emit::assembly;
    }
    compile(*given);
  });
}

void require_program(const CLI::App& command, const std::vector<std::string>& program) {
  if (program.empty()) throw CLI::RequiredError("-- PROGRAM");
  if (command.remaining_size() != 0) throw CLI::ExtrasError(command.remaining());
}

void add_run(CLI::App& app, const std::vector<std::string>& program) {
  const auto given = std::make_shared<RunRequest>(RunRequest{program});
  CLI::App& command =
      *app.add_subcommand("run", "Runs a Vulkan program on this driver alone: run -- PROGRAM ARGUMENT...");
  command.add_option("--target", given->targets, "The devices that the program sees, between commas");
  command.add_option("--subgroup-size", given->subgroup_size, "The host's: 4, 8, 16, 32 or 64")->type_name("N");
  CLI::Option* check = command.add_flag("--check", given->check, "Reports faults in shaders, and then exits with 3");
  command.add_flag("--nan", given->check_nan, "Also reports a NaN or infinity that reaches an output")->needs(check);
  command.add_option("--report", given->report, "Also writes the reports as JSON")->type_name("FILE")->needs(check);
  command.add_option("--time-limit", given->time_limit, "For one workgroup or batch, or `off`")->type_name("SECONDS");
  CLI::Option* profile =
      command.add_option("--profile", given->profile, "Writes a trace and a profile there")->type_name("DIR");
  command.add_flag("--counts", given->counts, "Adds counts by line and heat maps, which slows shaders")->needs(profile);
  command.add_option("--follow", given->follow,
                     "Prints the values of pixel:X,Y, invocation:X,Y,Z, vertex:INDEX,INSTANCE or launch:X,Y,Z");
  command.allow_extras();
  command.callback([given, &command] {
    require_program(command, given->command);
    throw CLI::RuntimeError(run_program(*given));
  });
}

void add_capture(CLI::App& app, const std::vector<std::string>& program) {
  const auto folder = std::make_shared<std::string>();
  CLI::App& command =
      *app.add_subcommand("capture", "Saves a program's pipelines, on any driver: capture DIR -- PROGRAM ARGUMENT...");
  command.add_option("DIR", *folder, "Where to save them, for `compile DIR`")->required();
  command.callback([folder, program, &command] {
    require_program(command, program);
    throw CLI::RuntimeError(capture_program(program, *folder));
  });
}

void add_report(CLI::App& app) {
  const auto paths = std::make_shared<std::pair<std::string, std::string>>();
  CLI::App& command = *app.add_subcommand("report", "Makes one HTML page of a profile");
  command.add_option("DIR", paths->first, "The folder that `run --profile` wrote")->required();
  command.add_option("-o,--output", paths->second, "Where to write it, in place of DIR/report.html");
  command.callback([paths] {
    const std::string page = write_report(paths->first, paths->second);
    if (page != "-") write_file("-", page + '\n');
  });
}

void add_sim(CLI::App& app) {
  const auto given = std::make_shared<SimulateRequest>();
  CLI::App& command = *app.add_subcommand("sim", "Runs machine code in a simulator, or a kernel on any device");
  CLI::Option* file = command.add_option("FILE", given->file, "Assembly, ELF or Kernel SPIR-V; - is standard input");
  command.add_option("--target", given->target, "The machine; by default the one that the file is for");
  command.add_option("--kernel,--entry", given->kernel, "The kernel, where there are several")->needs(file);
  CLI::Option* size =
      command.add_option("--global-size", given->global_size, "A kernel's work-items")->type_name("X[,Y[,Z]]");
  size->needs(file);
  command.add_option("--local-size", given->local_size, "Those of a workgroup")->type_name("X[,Y[,Z]]")->needs(size);
  command.add_option("--global-offset", given->global_offset, "The first's id")->type_name("X[,Y[,Z]]")->needs(size);
  command
      .add_option("--arg", given->arguments,
                  "Its next argument: in:FILE, out:BYTES:FILE, inout:FILE:FILE, null, local:BYTES, value:FILE, or "
                  "numbers such as i32:7 and f32:1.5,2")
      ->allow_extra_args(false)
      ->needs(size);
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

OptionUsage usage_of(const CLI::Option& option) {
  OptionUsage usage{.description = option.get_description()};
  for (const std::string& name : option.get_snames()) usage.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) usage.names.push_back("--" + name);
  if (usage.names.empty()) usage.names = {option.get_name()};
  if (option.get_positional() || option.get_expected_min() == 0) return usage;
  // Such as TEXT:{a,b}.
  const std::string type = option.get_type_name();
  usage.value = type.substr(0, type.find(':'));
  if (const size_t brace = type.find('{'); brace != std::string::npos) {
    usage.choices = CLI::detail::split(type.substr(brace + 1, type.find('}') - brace - 1), ',');
  }
  if (option.check_lname("target")) usage.choices = target_names();
  return usage;
}

std::vector<CommandUsage> usage_of(const CLI::App& app) {
  std::vector<CommandUsage> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      if (option != command->get_help_ptr()) commands.back().options.push_back(usage_of(*option));
    }
  }
  return commands;
}

void add_usage(CLI::App& app) {
  app.add_subcommand("manual", "Prints the manual page, for `man -l -`")->callback([&app] {
    write_file("-", manual_page(usage_of(app)));
  });
  app.add_subcommand("completion", "Prints a script that completes this command in bash")->callback([&app] {
    write_file("-", bash_completion(usage_of(app)));
  });
}

int run(int argc, char** argv) {
  // CLI11 reads lists in brackets, so it is not shown a program's own arguments.
  char** const end = argv + argc;
  const std::string_view verb = argc > 1 ? argv[1] : "";
  char** const mark = verb == "run" || verb == "capture" ? std::find(argv, end, std::string_view("--")) : end;
  const std::vector<std::string> program(mark != end ? mark + 1 : end, end);

  CLI::App app("Tachylite, a Vulkan driver for a GPU made of software", "tachylite");
  app.set_version_flag("--version", "tachylite " TACHYLITE_VERSION);
  app.require_subcommand(0, 1);
  add_compile(app);
  add_sim(app);
  add_run(app, program);
  add_report(app);
  add_capture(app, program);
  app.add_subcommand("info", "Shows the driver, its targets, the CPU and the settings")->callback([] {
    write_file("-", describe_installation());
  });
  add_usage(app);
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
