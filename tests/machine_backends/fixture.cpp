#include "tests/machine_backends/fixture.h"

#include <regex.h>

#include <algorithm>
#include <numeric>

#include "base/bits.h"

namespace tachylite::machine {
namespace {

constexpr uint32_t kWords = 4096;

runtime::Target with_size(runtime::Target target, uint32_t subgroup_size) {
  if (subgroup_size != 0) target.subgroup_size = subgroup_size;
  return target;
}

Settings test_settings() {
  Settings settings;
  settings.instruction_budget = 20'000'000;
  settings.debug.validate = true;
  return settings;
}

}  // namespace

BackendTest::BackendTest(std::string_view target, uint32_t subgroup_size)
    : target_(with_size(runtime::find_target(target), subgroup_size)),
      device_(target_, test_settings()),
      block_(device_.heap().allocate(kWords * sizeof(uint32_t))),
      words_(pointer_to<uint32_t>(block_.address()), kWords) {
  std::iota(words_.begin(), words_.end(), 0);
}

void BackendTest::run(std::unique_ptr<ir::Shader> kernel, const abi::KernelArguments& arguments) {
  runtime::Worker worker(device_, 0);
  device_.executor().compile(std::move(kernel), "the kernel", nullptr)->run(arguments, worker);
}

void BackendTest::run(uint32_t invocations, const Body& body, uint32_t shared_bytes) {
  auto kernel = ir::build_kernel([&](ir::Builder& b) {
    ir::Value* words = b.kernel_argument(ir::KernelArgument::word0);
    body(b, words, b.invocation_index());
  });
  kernel->info.invocation_count = invocations;
  kernel->info.shared_bytes = shared_bytes;
  report_ = device_.executor().report(*kernel);
  run(std::move(kernel), {.words = {block_.address()}, .invocation_count = invocations});
}

std::string BackendTest::fault_of(const Body& body) {
  try {
    run(8, body);
  } catch (const runtime::DeviceFault& fault) {
    return fault.what();
  }
  return "no fault";
}

uint64_t BackendTest::statistic(std::string_view name) const {
  return std::ranges::find(report_.statistics, name, &compiler::Report::Statistic::name)->value;
}

// POSIX's extended syntax: <regex> takes longer to compile than all of these tests.
testing::AssertionResult matches(const std::string& text, const char* pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
    return testing::AssertionFailure() << pattern << " is malformed";
  const bool is_found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return is_found ? testing::AssertionSuccess() : testing::AssertionFailure() << pattern << " is not in\n" << text;
}

}  // namespace tachylite::machine
