// SPIR-V and text IR, through every pass to a back end.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/hash.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/kernel.h"
#include "compiler/library/typical_state.h"
#include "compiler/spirv/read.h"
#include "runtime/device.h"
#include "tests/parsers/harness/parsers.h"

namespace tachylite::parsers {
namespace {

constexpr size_t kHeaderWords = 5;
/// A larger seed costs more time than it brings paths.
constexpr size_t kMaxSeedBytes = 12'000;

runtime::Executor& executor_of(size_t target) {
  static const auto kDevices = [] {
    std::vector<std::unique_ptr<runtime::Device>> devices;
    for (const runtime::Target& each : runtime::all_targets()) {
      devices.push_back(std::make_unique<runtime::Device>(each, Settings{.tier = Tier::direct}));
    }
    return devices;
  }();
  return kDevices[target]->executor();
}

/// Optimised code is slow to make, so one input in eight gets each target's, and the rest the host's direct code.
void generate_code(std::unique_ptr<ir::Shader> shader, std::string_view input) {
  const size_t choice = hash_bytes(input.data(), input.size()) % 8;
  const bool makes_machine_code = choice < runtime::all_targets().size();
  runtime::Executor& executor = executor_of(makes_machine_code ? choice : 0);
  compiler::prepare_ir(*shader, nullptr, executor.options());
  if (!shader->entry().body->parameters().empty() || !shader->entry().result_types.empty()) return;
  library::lower_with_typical_state(*shader);
  compiler::finish_kernel(*shader, executor.options());
  if (makes_machine_code) {
    executor.report(*shader);
  } else {
    executor.compile(std::move(shader), "input", nullptr);
  }
}

Seeds files_below(const char* folder, std::string_view extension) {
  Seeds texts;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != extension) continue;
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    texts.push_back(text.str());
  }
  std::ranges::sort(texts);
  return texts;
}

using Instruction = std::vector<uint32_t>;

/// Small changes to ids and literals get deepest, so most are of that kind.
void mutate_instructions(std::vector<Instruction>& module, uint32_t id_bound, std::mt19937& random) {
  const auto place = module.begin() + random() % module.size();
  const Instruction other = module[random() % module.size()];
  uint32_t& word = (*place)[place->size() > 1 ? 1 + random() % (place->size() - 1) : 0];
  switch (random() % 12) {
    case 0: module.erase(place); break;
    case 1: module.insert(place, other); break;
    case 2: std::iter_swap(place, module.begin() + random() % module.size()); break;
    case 3: place->resize(std::max<size_t>(place->size() + random() % 3 - 1, 1), word); break;
    case 4: place->front() += random() % 21 - 10; break;
    case 5: word = UINT32_MAX >> random() % 32; break;
    case 6: word ^= 1U << random() % 16; break;
    case 7: word = random() % std::max(id_bound, 1U); break;
    case 8: word = other[random() % other.size()]; break;
    default: word += random() % 9 - 4;
  }
}

}  // namespace

void feed_spirv(std::string_view input) {
  const std::vector<uint32_t> words = array_of<uint32_t>(input);
  compiler::check_module(words);
  const std::vector<spirv::EntryPoint> entry_points = spirv::list_entry_points(words);
  if (entry_points.empty()) fail("it has no entry point");
  generate_code(spirv::read({words, entry_points[0].stage, entry_points[0].name}), input);
}

/// The build has made each of the project's shaders a list of numbers for C++.
Seeds spirv_seeds() {
  Seeds seeds;
  for (const std::string& text : files_below(TACHYLITE_GENERATED_DIR, ".inc")) {
    std::istringstream numbers(text.substr(std::min(text.find("0x07230203,"), text.size())));
    std::vector<uint32_t> words;
    for (uint32_t word = 0; numbers >> std::hex >> word; numbers.ignore()) words.push_back(word);
    if (!words.empty() && words.size() * 4 <= kMaxSeedBytes) seeds.push_back(string_of(words));
  }
  return seeds;
}

void mutate_spirv(std::string& input, std::mt19937& random) {
  std::vector<uint32_t> words = array_of<uint32_t>(input);
  std::vector<Instruction> module;
  for (size_t at = kHeaderWords; at < words.size(); at += module.back().size()) {
    const size_t length = std::clamp<size_t>(words[at] >> 16, 1, words.size() - at);
    module.emplace_back(words.begin() + at, words.begin() + at + length);
  }
  if (module.empty()) return;
  mutate_instructions(module, words[3], random);
  words.resize(kHeaderWords);
  for (Instruction& instruction : module) {
    instruction[0] = instruction.size() << 16 | (instruction[0] & 0xffff);
    words.insert(words.end(), instruction.begin(), instruction.end());
  }
  input = string_of(words);
}

void feed_text_ir(std::string_view input) {
  std::unique_ptr<ir::Shader> shader = ir::parse(input);
  ir::validate(*shader, "parsing", ir::Scoping::open);
  ir::print(*shader);
  generate_code(std::move(shader), input);
}

Seeds text_ir_seeds() {
  Seeds seeds = files_below(TACHYLITE_SOURCE_DIR "/tests/passes", ".tir");
  for (std::string& seed : seeds) {
    std::istringstream lines(seed.substr(0, seed.find("\n; expect:")));
    seed.clear();
    for (std::string line; std::getline(lines, line);) seed += line.starts_with(";") ? "" : line + "\n";
  }
  return seeds;
}

/// Puts one of the text's words or lines in the place of another.
void mutate_text(std::string& input, std::mt19937& random) {
  if (input.empty()) return;
  const char* const separators = random() % 4 == 0 ? "\n" : " \n,()[]{}=:<>%@^/";
  const auto pick = [&] {
    const size_t start = input.find_last_of(separators, random() % input.size()) + 1;
    return std::pair(start, std::min(input.find_first_of(separators, start), input.size()) - start);
  };
  const auto [start, size] = pick();
  const auto [other_start, other_size] = pick();
  const bool wants_number = size != 0 && std::isdigit(static_cast<unsigned char>(input[start])) && random() % 2 == 0;
  input.replace(start, size,
                wants_number ? std::to_string(UINT64_MAX >> random() % 64) : input.substr(other_start, other_size));
}

}  // namespace tachylite::parsers
