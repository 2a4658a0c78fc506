#include "compiler/passes/pass_manager.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/options.h"

namespace tachylite::passes {
namespace {

#ifdef NDEBUG
constexpr bool kAlwaysValidate = false;
#else
constexpr bool kAlwaysValidate = true;
#endif

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

const Pass& find_pass(std::string_view name) {
  const std::span<const Pass> passes = all_passes();
  const auto found = std::ranges::find(passes, name, &Pass::name);
  if (found == passes.end()) fail("there is no pass '{}'; `tachylite compile --list-passes` lists them", name);
  return *found;
}

bool PassManager::run(std::string_view name) {
  const Pass& pass = find_pass(name);
  return run(name, [&](ir::Shader& shader) { return pass.run(shader, context_); });
}

bool PassManager::run(std::string_view name, const std::function<bool(ir::Shader&)>& pass) {
  const DebugSettings& debug = context_.options.debug;
  if (lists(debug.skip, name)) return false;
  const bool progress = pass(shader_);
  if (progress && (kAlwaysValidate || debug.validate)) ir::validate(shader_, name);
  if (lists(debug.print_after, name) || (progress && lists(debug.print_after, "all"))) {
    write_to_log(fmt::format("; after {}\n{}\n", name, ir::print(shader_)));
  }
  return progress;
}

}  // namespace tachylite::passes
