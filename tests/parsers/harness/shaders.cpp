// SPIR-V and text IR, through every pass to a back end.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/hash.h"
#include "compiler/backends/dxil/compile.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/kernel.h"
#include "compiler/library/typical_state.h"
#include "compiler/spirv/read.h"
#include "compiler/spirv/read_kernel.h"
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
    Settings settings{.tier = Tier::direct};
    settings.debug.validate = true;
    for (const runtime::Target& each : runtime::all_targets()) {
      devices.push_back(std::make_unique<runtime::Device>(each, settings));
    }
    return devices;
  }();
  return kDevices[target]->executor();
}

/// Optimised code is slow to make, so one input in eight gets each target's, one DXIL, and the rest the host's direct
/// code.
void generate_code(std::unique_ptr<ir::Shader> shader, std::string_view input) {
  const size_t choice = hash_bytes(input.data(), input.size()) % 8;
  if (choice == runtime::all_targets().size()) {
    compiler::CompilerOptions options = dxil::default_options();
    options.debug.validate = true;
    dxil::lower(*shader, options);
    dxil::compile(*shader, options);
    return;
  }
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

/// A shader that was let in may still be refused, but not because the compiler spoilt it.
void compile(std::unique_ptr<ir::Shader> shader, std::string_view input) {
  try {
    generate_code(std::move(shader), input);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    for (const std::string_view fault : {"invalid IR after", "bad LLVM IR", "LLVM gave up"}) {
      if (message.find(fault) != std::string_view::npos) throw std::logic_error(error.what());
    }
    throw;
  }
}

spirv::KernelShape small_shape(const spirv::KernelSignature& signature) {
  const auto pointers =
      std::ranges::count(signature.parameters, spirv::ArgumentKind::local, &spirv::KernelParameter::kind);
  return {signature.required_local_size.value_or(std::array{8U, 2U, 1U}), std::vector<uint32_t>(pointers, 64)};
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
  switch (random() % 14) {
    case 0: module.erase(place); break;
    case 1: module.insert(place, other); break;
    case 2: std::iter_swap(place, module.begin() + random() % module.size()); break;
    case 3: place->resize(std::max<size_t>(place->size() + random() % 3 - 1, 1), word); break;
    case 4: place->front() += random() % 21 - 10; break;
    case 5: word = UINT32_MAX >> random() % 32; break;
    case 6: word ^= 1U << random() % 16; break;
    case 7: word = random() % std::max(id_bound, 1U); break;
    case 8: word = other[random() % other.size()]; break;
    case 9: place->front() = other.front(); break;
    case 10: word = random() % 200; break;  // Most enumerants, and most of an extended set's instructions.
    default: word += random() % 9 - 4;
  }
}

/// Puts one of the lender's words or lines in the place of one of the input's, or before it.
void borrow_text(std::string& input, std::string_view lender, std::mt19937& random) {
  if (input.empty() || lender.empty()) return;
  const size_t unit = random() % 4;
  const char* const separators = unit == 0 ? "\n" : unit == 1 ? " \n" : " \n,()[]{}=:<>%@^/";
  const auto pick = [&](std::string_view text) {
    const size_t start = text.find_last_of(separators, random() % text.size()) + 1;
    return std::pair(start, std::min(text.find_first_of(separators, start), text.size()) - start);
  };
  const auto [start, size] = pick(input);
  const auto [lent_start, lent_size] = pick(lender);
  const std::string lent(lender.substr(lent_start, lent_size));
  if (size != 0 && std::isdigit(static_cast<unsigned char>(input[start])) && random() % 2 == 0) {
    input.replace(start, size, std::to_string(UINT64_MAX >> random() % 64));
  } else if (unit < 2 && random() % 2 == 0) {
    input.insert(start, lent + separators[0]);
  } else {
    input.replace(start, size, lent);
  }
}

}  // namespace

void feed_spirv(std::string_view input) {
  const std::vector<uint32_t> words = array_of<uint32_t>(input);
  compiler::check_module(words);
  const std::vector<std::string> kernels = spirv::list_kernels(words);
  if (!kernels.empty()) return compile(spirv::read_kernel(words, kernels[0], small_shape), input);
  const std::vector<spirv::EntryPoint> entry_points = spirv::list_entry_points(words);
  if (entry_points.empty()) fail("it has no entry point");
  compile(spirv::read({words, entry_points[0].stage, entry_points[0].name}), input);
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
  compile(std::move(shader), input);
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

void mutate_text(std::string& input, std::mt19937& random) { borrow_text(input, std::string(input), random); }

/// Operations and attributes that the input lacks come from the seeds.
void mutate_text_ir(std::string& input, std::mt19937& random) {
  static const Seeds kSeeds = text_ir_seeds();
  random() % 2 == 0 ? mutate_text(input, random) : borrow_text(input, kSeeds[random() % kSeeds.size()], random);
}

}  // namespace tachylite::parsers
