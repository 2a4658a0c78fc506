#include "tests/parsers/harness/parsers.h"

#include "base/error.h"

namespace tachylite::parsers {
namespace {

constexpr Parser kParsers[] = {
    {"spirv", feed_spirv, spirv_seeds, mutate_spirv},
    {"text_ir", feed_text_ir, text_ir_seeds, mutate_text_ir},
    {"power_assembly", feed_power_assembly, power_assembly_seeds, mutate_text},
    {"power_elf", feed_power_elf, power_elf_seeds},
    {"amd_elf", feed_amd_elf, amd_elf_seeds},
    {"intel_elf", feed_intel_elf, intel_elf_seeds},
    {"cache_entries", feed_cache_entries, cache_entry_seeds},
    {"structure", feed_structure, structure_seeds},
};

}  // namespace

std::span<const Parser> all_parsers() { return kParsers; }

bool accepts(const Parser& parser, std::string_view input) {
  try {
    parser.feed(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tachylite::parsers
