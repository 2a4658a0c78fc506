// Faulty modules, shaders and settings. The validation layer is off, so that they reach the driver.
#include <gmock/gmock-matchers.h>

#include <cstdlib>
#include <spirv/unified1/spirv.hpp>

#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr size_t kHeaderWords = 5;

class BadInput : public testing::Test {
 protected:
  /// The operands of the first instruction of a kind. The word before them holds its length and opcode.
  uint32_t* find(spv::Op opcode) {
    size_t at = kHeaderWords;
    while ((module_.at(at) & spv::OpCodeMask) != opcode) at += module_[at] >> spv::WordCountShift;
    return &module_[at + 1];
  }

  VkResult compile(Spirv module) const {
    return result_of([&] { Pipeline(device_, ComputeInfo{module, {set_.layout()}}); });
  }

  /// Expects the module to be refused, and returns what the driver said.
  std::string refusal(Spirv module) const {
    return messages_of([&] { EXPECT_LT(compile(module), VK_SUCCESS); });
  }

  void expect_to_count(Spirv module) const { EXPECT_EQ(dispatch(device_, module, Words(3), 6), (Words{6, 6, 1})); }

  Device device_{{.all_features = true}};
  const Buffer buffer_{device_, 16};
  const DescriptorSet set_{device_, {storage(buffer_)}};
  Words module_{std::begin(shaders::kCountGroupsComp), std::end(shaders::kCountGroupsComp)};
};

TEST_F(BadInput, GoodInputPrintsNothing) {
  EXPECT_EQ(messages_of([&] { EXPECT_EQ(dispatch(Device(), module_, Words(3), 6)[0], 6); }), "");
}

TEST_F(BadInput, ModuleCutAnywhereIsRefused) {
  for (size_t words = 1; words < module_.size(); ++words) {
    ASSERT_THAT(refusal(Spirv(module_).first(words)), HasSubstr("tachylite: ")) << "cut after " << words << " words";
  }
  expect_to_count(module_);
}

TEST_F(BadInput, TextIsNotAModule) {
  module_[0] = 0x72657623;  // "#ver"
  EXPECT_THAT(refusal(module_), HasSubstr("SPIR-V"));
}

TEST_F(BadInput, AnySourceLanguageRuns) {
  for (const uint32_t language : {10, 11, 99}) {
    find(spv::OpSource)[0] = language;
    expect_to_count(module_);
  }
}

TEST_F(BadInput, UndefinedOperandNamesItsInstruction) {
  find(spv::OpAtomicIAdd)[5] = module_[3]++;
  EXPECT_THAT(refusal(module_), HasSubstr("OpAtomicIAdd"));
}

TEST_F(BadInput, OperandOfTheWrongKindNamesItsInstruction) {
  find(spv::OpAtomicUMax)[2] = find(spv::OpTypeInt)[0];
  EXPECT_THAT(refusal(module_), HasSubstr("OpAtomicUMax"));
}

TEST_F(BadInput, UnsupportedInstructionIsNamed) {
  uint32_t& first_word = find(spv::OpAtomicIAdd)[-1];
  first_word = (first_word & ~spv::OpCodeMask) | spv::OpReservedReadPipe;
  EXPECT_THAT(refusal(module_), HasSubstr("OpReservedReadPipe"));
  first_word = (first_word & ~spv::OpCodeMask) | 60000;
  EXPECT_THAT(refusal(module_), HasSubstr("60000"));
}

// Compilers declare more capabilities than they use.
TEST_F(BadInput, UnsupportedCapabilityIsHarmlessWhileUnused) {
  module_.insert(module_.begin() + kHeaderWords, {2 << spv::WordCountShift | spv::OpCapability, spv::CapabilityPipes});
  expect_to_count(module_);
}

TEST_F(BadInput, MissingEntryPointIsNamed) {
  ++find(spv::OpEntryPoint)[2];
  EXPECT_THAT(refusal(module_), HasSubstr("main"));
}

TEST_F(BadInput, DamagedModuleIsCompiledOrRefusedWithAReason) {
  const Words intact(std::begin(shaders::kRotateUntilComp), std::end(shaders::kRotateUntilComp));
  const Words noise = random_words(intact.size(), intact[3]);
  for (size_t at = 0; at < intact.size(); ++at) {
    Words damaged = intact;
    damaged[at] = at % 4 == 0 ? damaged[at] ^ 1u << noise[at] % 32 : noise[at];
    VkResult result = VK_SUCCESS;
    const std::string message = messages_of([&] { result = compile(damaged); });
    ASSERT_TRUE(result == VK_SUCCESS || message.starts_with("tachylite: ")) << "word " << at << ": " << result;
  }
}

TEST_F(BadInput, WildAddressLosesTheDeviceAndSparesTheProcess) {
  const auto on_the_heap = std::make_unique<uint32_t>(7);
  for (const uint64_t address : {uint64_t{0x10}, reinterpret_cast<uint64_t>(on_the_heap.get())}) {
    const Device device({.all_features = true});
    const std::string message = messages_of([&] {
      const Words words{uint32_t(address), uint32_t(address >> 32), 0};
      EXPECT_EQ(result_of([&] { dispatch(device, shaders::kFollowAddressComp, words); }), VK_ERROR_DEVICE_LOST);
    });
    EXPECT_THAT(message,
                AllOf(HasSubstr("pipeline"), HasSubstr(testing::PrintToString(reinterpret_cast<void*>(address)))));
    EXPECT_EQ(vkDeviceWaitIdle(device), VK_ERROR_DEVICE_LOST);
  }
  EXPECT_EQ(*on_the_heap, 7);
  expect_to_count(module_);
}

TEST_F(BadInput, PointerThatRunsPastItsBufferSpoilsNoDescriptor) {
  const Buffer overrun(device_, 16, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  const DescriptorSet made_next(device_, {storage(buffer_)});
  const Pipeline scribble(device_, ComputeInfo{shaders::kScribbleComp});
  const Pipeline count(device_, ComputeInfo{module_, {made_next.layout()}});
  Commands commands(device_);
  commands.bind(scribble);
  commands.push(overrun.address());
  vkCmdDispatch(commands, 16, 1, 1);
  commands.barrier();
  commands.bind(count, {made_next});
  vkCmdDispatch(commands, 6, 1, 1);
  commands.run();
  EXPECT_EQ(overrun.read<uint32_t>(), Words(4, 0x41414141));
  EXPECT_EQ(buffer_.read<uint32_t>(), (Words{6, 6, 1, 0}));
}

/// Expects that no device can be made with the setting, and returns what the driver said.
std::string refusal_of_setting(const char* name, const char* value) {
  const char* const old = std::getenv(name);
  const std::string restored = old == nullptr ? "" : old;
  setenv(name, value, 1);
  std::string message = messages_of([] { EXPECT_LT(result_of([] { Device(); }), VK_SUCCESS); });
  setenv(name, restored.c_str(), 1);
  EXPECT_THAT(message, HasSubstr(value));
  return message;
}

TEST(BadSetting, IsNamedWithTheValidValues) {
  EXPECT_THAT(refusal_of_setting("TACHYLITE_TIER", "fastest"),
              AllOf(HasSubstr("TACHYLITE_TIER"), HasSubstr("interpreter")));
  EXPECT_THAT(refusal_of_setting("TACHYLITE_THREADS", "-3"), HasSubstr("1 to "));
  EXPECT_THAT(refusal_of_setting("TACHYLITE_TARGET", "abacus"), HasSubstr("host"));
  EXPECT_THAT(refusal_of_setting("TACHYLITE_DEBUG", "everything"), HasSubstr("validate"));
}

}  // namespace
}  // namespace tachylite::test
