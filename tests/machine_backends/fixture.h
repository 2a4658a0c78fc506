// Runs kernels through a machine back end and its executor. Random programs are in tests/fuzz.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "compiler/ir/builder.h"
#include "runtime/device.h"
#include "runtime/heap.h"

namespace tachylite::machine {

class BackendTest : public testing::Test {
 protected:
  using Body = std::function<void(ir::Builder& b, ir::Value* words, ir::Value* index)>;

  /// Every allocation is validated. A subgroup size of 0 is the target's own.
  explicit BackendTest(std::string_view target, uint32_t subgroup_size = 0);

  void run(std::unique_ptr<ir::Shader> kernel, const abi::KernelArguments& arguments);
  /// Runs it on the words, which start as their own indices, and keeps its report.
  void run(uint32_t invocations, const Body& body, uint32_t shared_bytes = 0);
  std::string fault_of(const Body& body);

  uint64_t statistic(std::string_view name) const;
  const std::string& assembly() const { return report_.listings.back().text; }

  const runtime::Target target_;
  runtime::Device device_;
  runtime::Heap::Block block_;
  std::span<uint32_t> words_;
  compiler::Report report_;
};

testing::AssertionResult matches(const std::string& text, const char* pattern);

}  // namespace tachylite::machine
