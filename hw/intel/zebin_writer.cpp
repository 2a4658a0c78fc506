#include <elf.h>
#include <fmt/core.h>

#include "hw/intel/zebin.h"
#include "hw/sim/elf.h"

namespace tachylite::intel {
namespace {

constexpr uint32_t kZeInfoSection = 0xff000011;

std::string payload_text(std::string_view key, std::span<const PayloadItem> items) {
  std::string text = items.empty() ? "" : fmt::format("    {}:\n", key);
  for (const PayloadItem& item : items) {
    text += fmt::format("      - arg_type: {}\n        offset: {}\n        size: {}\n", item.kind, item.offset_bytes,
                        item.size_bytes);
    if (item.kind.starts_with("arg_")) text += fmt::format("        arg_index: {}\n", item.argument);
    if (!item.address_mode.empty()) text += fmt::format("        addrmode: {}\n", item.address_mode);
  }
  return text;
}

std::string yaml_string(std::string_view name) {
  std::string text = "'";
  for (const char letter : name) text.append(letter == '\'' ? 2 : 1, letter);
  return text + "'";
}

}  // namespace

std::vector<uint8_t> write_zebin(const ZebinKernel& kernel) {
  std::string text = fmt::format(
      "---\nversion: '1.20'\nkernels:\n  - name: {}\n    execution_env:\n      grf_count: 128\n"
      "      simd_size: {}\n      slm_size: {}\n",
      yaml_string(kernel.name), kernel.simd_size, kernel.shared_bytes);
  if (const auto& size = kernel.required_size) {
    text += fmt::format("      required_work_group_size: [ {}, {}, {} ]\n", (*size)[0], (*size)[1], (*size)[2]);
  }
  text += payload_text("payload_arguments", kernel.common_payload);
  text += payload_text("per_thread_payload_arguments", kernel.thread_payload);
  if (kernel.scratch_bytes != 0) {
    text += fmt::format(
        "    per_thread_memory_buffers:\n      - type: scratch\n        usage: single_space\n"
        "        size: {}\n",
        kernel.scratch_bytes);
  }
  text += "...\n";
  const sim::ElfSection sections[] = {
      {.name = ".text." + kernel.name, .type = SHT_PROGBITS, .bytes = kernel.code},
      {.name = ".ze_info",
       .type = kZeInfoSection,
       .bytes = {reinterpret_cast<const uint8_t*>(text.data()), text.size()}},
      {.name = ".tachylite_call", .type = SHT_PROGBITS, .bytes = kernel.call},
  };
  return sim::write_elf({}, {.type = ET_REL, .machine = kElfMachine, .abi_version = 1}, sections);
}

}  // namespace tachylite::intel
