#include "tests/spirv/modules.h"

#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/evaluator/evaluate.h"
#include "compiler/ir/validate.h"
#include "compiler/spirv/read.h"

namespace tachylite::spirv_test {
namespace {

std::string expand_buffer_accesses(const std::string& code) {
  std::istringstream lines(code);
  std::string expanded;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string word[4];
    fields >> word[0] >> word[1] >> word[2] >> word[3];
    const auto access = [&](const std::string& index) {
      return fmt::format("%at{} = OpAccessChain %word_pointer %buffer %0 %{}\n", ++number, index);
    };
    if (word[0] == "out") {
      line = access(word[1]);
      line += fmt::format("OpStore %at{} {}", number, word[2]);
    } else if (word[2] == "in") {
      line = access(word[3]);
      line += fmt::format("{} = OpLoad %u32 %at{}", word[0], number);
    }
    expanded += line + "\n";
  }
  return expanded;
}

Words evaluate(const ir::Shader& shader, Words buffer) {
  abi::BufferDescriptor descriptor{address_of(buffer.data()), static_cast<uint32_t>(buffer.size() * sizeof(uint32_t))};
  abi::ShaderResources resources{.sets = {address_of(&descriptor)}};
  const abi::ResourceLayout layout = test_layout();
  evaluator::Environment environment{.layout = &layout};
  environment.arguments.resources = address_of(&resources);
  environment.arguments.invocation_count = shader.info.workgroup_size[0];
  environment.memory = {std::as_writable_bytes(std::span(buffer)), std::as_writable_bytes(std::span(&descriptor, 1)),
                        std::as_writable_bytes(std::span(&resources, 1))};
  evaluator::evaluate(shader, shader.entry(), {}, environment);
  return buffer;
}

}  // namespace

Words assemble(const Program& program) {
  std::string text = R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      %glsl = OpExtInstImport "GLSL.std.450"
      OpEntryPoint GLCompute %main "main"
      )" + program.modes +
                     R"(
      OpDecorate %words ArrayStride 4
      OpDecorate %word_pointer ArrayStride 4
      OpMemberDecorate %block 0 Offset 0
      OpDecorate %block Block
      OpDecorate %buffer DescriptorSet 0
      OpDecorate %buffer Binding 0
      )" + program.annotations +
                     R"(
      %void = OpTypeVoid
      %bool = OpTypeBool
      %u32 = OpTypeInt 32 0
      %u64 = OpTypeInt 64 0
      %f32 = OpTypeFloat 32
      %action = OpTypeFunction %void
      %words = OpTypeRuntimeArray %u32
      %block = OpTypeStruct %words
      %block_pointer = OpTypePointer StorageBuffer %block
      %word_pointer = OpTypePointer StorageBuffer %u32
      %buffer = OpVariable %block_pointer StorageBuffer
      )";
  for (int digit = 0; digit < 10; ++digit) text += fmt::format("%{0} = OpConstant %u32 {0}\n", digit);
  text += program.declarations + "\n%main = OpFunction %void None %action\n%entry = OpLabel\n";
  text += expand_buffer_accesses(program.body + "\nOpReturn\nOpFunctionEnd\n" + program.functions);

  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  std::string complaint;
  tools.SetMessageConsumer([&](auto, auto, auto, const char* message) { complaint = message; });
  Words words;
  if (!tools.Assemble(text, &words, 0)) throw std::logic_error("the test does not assemble: " + complaint);
  return words;
}

abi::ResourceLayout test_layout() {
  abi::ResourceLayout layout;
  layout.sets[0] = {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, 0, 16},
                    {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, 16, 16},
                    {2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 4, 1024, 1024, 512},
                    {3, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, 8192, 512}};
  return layout;
}

Words run(const compiler::ShaderSource& source, const Words& buffer) {
  const auto shader = spirv::read(source);
  ir::validate(*shader, "reading", ir::Scoping::open);
  Words result = evaluate(*shader, buffer);
  if (result != evaluate(*compiler::prepare_shader(source, test_layout(), {}), buffer)) {
    fail("preparing the shader changed its results");
  }
  return result;
}

Words run(const Program& program, const Words& buffer) {
  const Words words = assemble(program);
  return run(compiler::ShaderSource{words}, buffer);
}

std::string refusal(const compiler::ShaderSource& source) {
  try {
    compiler::check_module(source.words);
    compiler::prepare_shader(source, test_layout(), {});
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

std::string refusal(const Program& program) {
  const Words words = assemble(program);
  return refusal(compiler::ShaderSource{words});
}

}  // namespace tachylite::spirv_test
