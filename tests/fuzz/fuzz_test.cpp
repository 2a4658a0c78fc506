#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "base/bits.h"
#include "base/log.h"
#include "compiler/analysis/divergence.h"
#include "compiler/evaluator/evaluate.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/kernel.h"
#include "compiler/prepare.h"
#include "runtime/device.h"
#include "runtime/heap.h"
#include "tests/fuzz/program.h"
#include "tests/fuzz/random.h"

namespace tachylite::fuzz {
namespace {

using Words = std::vector<uint32_t>;

uint64_t from_environment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

std::unique_ptr<runtime::Device> make_device(Tier tier, uint32_t batch_subgroups) {
  Settings settings = read_settings();
  settings.threads = 1;
  settings.tier = tier;
  if (settings.debug.batch_subgroups == 0) settings.debug.batch_subgroups = batch_subgroups;
  return std::make_unique<runtime::Device>(runtime::find_target("host"), settings);
}

/// Random words, among them small numbers and ordinary floats.
Words random_words(uint64_t seed) {
  Random random(~seed);
  Words words(kInputBytes / sizeof(uint32_t));
  for (uint32_t& word : words) {
    word = static_cast<uint32_t>(random.bits());
    word = random.among({word, word, word % 16, (word & 0x83ffffff) | 0x40000000, word & 0x80000000});
  }
  return words;
}

/// One program's runs, each of which must leave the output as the first did.
class Trial {
 public:
  Trial(uint64_t seed, uint32_t subgroup_size)
      : seed_(seed),
        program_(generate_program(seed, from_environment("FUZZ_STATEMENTS", UINT32_MAX), subgroup_size)),
        input_(random_words(seed)) {}

  ir::Shader& shader() const { return *program_.shader; }

  void evaluate(const ir::Shader& shader, runtime::Device& device, std::string_view what) {
    compiler::CompilerOptions options = device.executor().options();
    options.divergence.subgroups_run_alone = seed_ % 2 == 0;
    const uint32_t together =
        options.divergence.subgroups_run_alone ? options.subgroup_size : program_.invocation_count;
    const analysis::Divergence divergence(shader, options);
    const auto check_uniform = [&](const ir::Value& value, const evaluator::Lanes& lanes,
                                   std::span<const ir::ConstantBits> bits) {
      for (size_t index = 1; index < lanes.size() && !divergence.is_divergent(value) && !value.type().is_ref();
           ++index) {
        if (lanes[index] / together != lanes[index - 1] / together || bits[lanes[index]] == bits[lanes[index - 1]])
          continue;
        fail("in {}, a {} that is called uniform differs between lanes", what,
             value.definition() != nullptr ? ir::name_of(value.definition()->op()) : "parameter");
      }
    };
    run(device, what, [&](const abi::KernelArguments& arguments) {
      const std::span memory(pointer_to<std::byte>(arguments.words[0]), kInputBytes + kOutputBytes);
      evaluator::evaluate(shader, shader.entry(), {},
                          {.subgroup_size = options.subgroup_size,
                           .arguments = arguments,
                           .memory = {memory},
                           .observer = check_uniform});
    });
  }

  void execute(const ir::Shader& finished, runtime::Device& device, std::string_view what) {
    const std::unique_ptr<runtime::Kernel> kernel =
        device.executor().compile(ir::clone(finished), "the program", nullptr);
    runtime::Worker worker(device, 0);
    run(device, what, [&](const abi::KernelArguments& arguments) { kernel->run(arguments, worker); });
  }

 private:
  void run(runtime::Device& device, std::string_view what,
           const std::function<void(const abi::KernelArguments&)>& launch) {
    const runtime::Heap::Block block = device.heap().allocate(kInputBytes + kOutputBytes);
    const std::span words(pointer_to<uint32_t>(block.address()), block.size_bytes() / sizeof(uint32_t));
    for (size_t start = 0; start < words.size(); start += input_.size()) std::ranges::copy(input_, &words[start]);
    launch({.words = {block.address(), block.address() + kInputBytes, seed_ % 11},
            .invocation_count = program_.invocation_count});
    if (expected_.empty()) expected_.assign(words.begin(), words.end());
    if (std::equal(words.data(), words.data() + words.size(), expected_.data())) return;
    const auto [actual, expected] = std::ranges::mismatch(words, expected_);
    fail("{} left {:#x} at byte {} of the output, not {:#x}", what, *actual, (actual - words.begin()) * 4 - kInputBytes,
         *expected);
  }

  uint64_t seed_;
  Program program_;
  Words input_;
  Words expected_;
};

/// Evaluates the program before and after compilation, and gives the kernel.
std::unique_ptr<ir::Shader> check_compiler(Trial& trial, runtime::Device& device) {
  const bool prints = from_environment("FUZZ_PRINT", 0) != 0;
  if (prints) write_to_log(ir::print(trial.shader()));
  ir::validate(trial.shader(), "generating");
  trial.evaluate(trial.shader(), device, "the program");
  std::unique_ptr<ir::Shader> kernel = ir::clone(trial.shader());
  compiler::prepare_ir(*kernel, nullptr, device.executor().options());
  compiler::finish_kernel(*kernel, device.executor().options());
  if (prints) write_to_log("\n; kernel\n" + ir::print(*kernel));
  ir::validate(*kernel, "compiling");
  trial.evaluate(*kernel, device, "the finished kernel");
  return kernel;
}

void for_each_seed(uint64_t count, const std::function<void(uint64_t seed, Trial& trial)>& check,
                   const std::function<uint32_t(uint64_t seed)>& subgroup_size = {}) {
  const uint64_t first = from_environment("FUZZ_FIRST", 0);
  count = from_environment("FUZZ_COUNT", count);
  for (uint64_t seed = first; seed < first + count; ++seed) {
    Trial trial(seed, subgroup_size ? subgroup_size(seed) : 8);
    try {
      check(seed, trial);
    } catch (const Error& error) {
      ADD_FAILURE() << "seed " << seed << " (" << trial.shader().instruction_count()
                    << " instructions): " << error.what();
    }
  }
}

TEST(RandomPrograms, ReadBackAsTheyArePrinted) {
  for_each_seed(50, [](uint64_t seed, Trial& trial) {
    const std::string text = ir::print(trial.shader());
    EXPECT_EQ(ir::print(*ir::parse(text)), text) << "seed " << seed;
  });
}

void check_tiers(uint64_t count, bool uses_llvm) {
  std::vector<std::array<std::unique_ptr<runtime::Device>, 3>> devices;
  for (const uint32_t batch : {0, 1, 2, 4, 1}) {
    devices.push_back(
        {make_device(Tier::interpreter, batch), make_device(Tier::direct, batch), make_device(Tier::jit, batch)});
  }
  for_each_seed(count, [&](uint64_t seed, Trial& trial) {
    const auto& [interpreter, direct, jit] = devices[seed % devices.size()];
    const std::unique_ptr<ir::Shader> kernel = check_compiler(trial, *interpreter);
    trial.execute(*kernel, *interpreter, "the interpreter");
    trial.execute(*kernel, *direct, "the direct code");
    if (uses_llvm) trial.execute(*kernel, *jit, "the JIT");
  });
}

TEST(RandomPrograms, GiveTheSameOnAllTiers) { check_tiers(60, true); }

TEST(RandomPrograms, GiveTheSameWithoutLlvm) { check_tiers(500, false); }

/// One program in five runs with the target's other subgroup size.
void check_simulated(std::string_view name, uint32_t other_subgroup_size, void (*adapt)(ir::Shader&) = nullptr) {
  Settings settings = read_settings();
  settings.threads = 1;
  const runtime::Target& usual = runtime::find_target(name);
  runtime::Target other = usual;
  other.subgroup_size = other_subgroup_size;
  std::array<runtime::Device, 2> devices = {{{usual, settings}, {other, settings}}};
  const auto device_for = [&](uint64_t seed) -> runtime::Device& { return devices[seed % 5 == 4 ? 1 : 0]; };
  for_each_seed(
      200,
      [&](uint64_t seed, Trial& trial) {
        if (adapt != nullptr) adapt(trial.shader());
        trial.execute(*check_compiler(trial, device_for(seed)), device_for(seed), "the simulator");
      },
      [&](uint64_t seed) { return device_for(seed).target().subgroup_size; });
}

/// Takes out the two things in which RDNA2 uses Vulkan's freedom: it checks a buffer's bounds word by word, and scans
/// in an order of its own.
void keep_to_rdna2(ir::Shader& shader) {
  ir::rewrite(shader, [](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    const bool scans = instruction.op() == ir::Op::inclusive_scan || instruction.op() == ir::Op::exclusive_scan;
    if (scans && instruction.type().is_float()) instruction.attributes.set(ir::Attribute::operation, ir::Op::fmax);
    const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
    if (!access || access->space != ir::Space::buffer) return nullptr;
    instruction.set_operand(2, b.iand(access->size, ~7U));
    if (access->action == ir::MemoryAccess::Action::atomic) return nullptr;
    const ir::Type type = moved_type(instruction, *access);
    ir::Values loaded;
    for (unsigned component = 0; component < type.components; ++component) {
      ir::Values operands = {access->base, b.iadd(access->offset, component * type.scalar_bytes()),
                             instruction.operand(2)};
      if (access->value != nullptr) operands.push_back(b.extract(access->value, component));
      ir::Instruction& part = b.instruction(instruction.op(), operands, instruction.attributes);
      if (access->value == nullptr) loaded.push_back(part.add_result(type.scalar()));
    }
    return loaded.empty() ? ir::Rewritten::removed() : b.vec(loaded);
  });
}

TEST(RandomPrograms, GiveTheSameOnLibreSoc) { check_simulated("libresoc", 4); }

TEST(RandomPrograms, GiveTheSameOnRdna2) { check_simulated("rdna2", 64, keep_to_rdna2); }

TEST(RandomPrograms, GiveTheSameOnGen9) { check_simulated("gen9", 8); }

}  // namespace
}  // namespace tachylite::fuzz
