#include <algorithm>

#include "compiler/backends/host/machine_code.h"
#include "runtime/device.h"
#include "tools/commands.h"

namespace tachylite::tools {

std::string describe_installation() {
  const Settings settings = read_settings();
  std::string text = fmt::format("Driver:  {}\n", find_manifest().value_or("not found"));

  const host::Cpu cpu = host::Cpu::host().capped(settings.instruction_set_cap);
  text += "CPU:     " + cpu.name;
  for (const std::string_view feature : {"sse4.1", "avx2", "fma", "f16c", "avx512f"}) {
    if (cpu.has(feature)) text += fmt::format(" {}", feature);
  }
  text += fmt::format("\nThreads: {}\n\nTargets (* is in use)\n", settings.threads);

  for (const std::string& name : settings.targets) runtime::find_target(name);
  for (const runtime::Target& target : runtime::all_targets()) {
    const bool is_used = std::ranges::count(settings.targets, target.name) != 0;
    text += fmt::format("{} {:<10} {}, subgroups of {}\n", is_used ? '*' : ' ', target.name, target.device_name,
                        target.subgroup_size_under(settings));
  }
  return text + "\n" + describe_settings();
}

}  // namespace tachylite::tools
