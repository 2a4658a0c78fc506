#include "compiler/backends/host/report.h"

#include <algorithm>

namespace tachylite::host {
namespace {

template <typename Predicate>
uint64_t count_lines(std::string_view text, Predicate matches) {
  uint64_t count = 0;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    count += matches(text.substr(start, end - start)) ? 1 : 0;
    start = end + 1;
  }
  return count;
}

}  // namespace

compiler::Report report(const VectorKernel& kernel, const Cpu& cpu) {
  uint64_t in_a_row = 0;
  uint64_t scattered = 0;
  for (const std::vector<Step>& block : kernel.blocks) {
    for (const Step& step : block) {
      if (step.address.base == Reg::none || !kernel[step.data()[0]].is_vector) continue;
      ++(kernel[step.address.base].is_vector || kernel[step.address.offset].is_vector ? scattered : in_a_row);
    }
  }
  std::string assembly = generate_code(kernel, cpu, CodeForm::assembly);
  const uint64_t instructions = count_lines(assembly, [](std::string_view line) {
    return line.size() > 1 && line[0] == '\t' && line[1] >= 'a' && line[1] <= 'z';
  });
  const auto noted = [&](std::string_view note) {
    return count_lines(assembly, [&](std::string_view line) { return line.ends_with(note); });
  };
  compiler::Report report{
      .statistics = {
          {"Instructions", "Machine instructions, slow paths included", instructions},
          {"Spills", "Instructions that save a register on the stack", noted("Spill")},
          {"Reloads", "Instructions that read a saved register", noted("Reload")},
          {"Vector steps", "Steps of the vector IR", kernel.step_count()},
          {"Execution width", "Lanes that run as one batch", uint64_t{kernel.lanes} * kernel.batch_subgroups},
          {"Affine accesses", "Vector loads, stores and atomics whose lanes lie a known stride apart", in_a_row},
          {"Scattered accesses", "Those with an address for each lane", scattered},
          {"Working memory", "Bytes reserved on each thread for shared, scratch and saved values", kernel.memory_bytes},
      }};
  report.listings.push_back({"Vector IR", "The kernel with its lanes and masks made explicit", print(kernel)});
  report.listings.push_back({"Assembly", "x86-64 machine code", std::move(assembly)});
  return report;
}

}  // namespace tachylite::host
