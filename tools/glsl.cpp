#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "compiler/ir/scanner.h"
#include "tools/files.h"
#include "tools/front_ends.h"

namespace tachylite::tools {
namespace {

struct GlslStage {
  ir::Stage stage;
  std::string_view extension;
  EShLanguage language;
};

constexpr GlslStage kStages[] = {
    {ir::Stage::compute, ".comp", EShLangCompute},
    {ir::Stage::vertex, ".vert", EShLangVertex},
    {ir::Stage::fragment, ".frag", EShLangFragment},
    {ir::Stage::geometry, ".geom", EShLangGeometry},
    {ir::Stage::tess_control, ".tesc", EShLangTessControl},
    {ir::Stage::tess_evaluation, ".tese", EShLangTessEvaluation},
    {ir::Stage::task, ".task", EShLangTask},
    {ir::Stage::mesh, ".mesh", EShLangMesh},
    {ir::Stage::ray_generation, ".rgen", EShLangRayGen},
    {ir::Stage::intersection, ".rint", EShLangIntersect},
    {ir::Stage::any_hit, ".rahit", EShLangAnyHit},
    {ir::Stage::closest_hit, ".rchit", EShLangClosestHit},
    {ir::Stage::miss, ".rmiss", EShLangMiss},
    {ir::Stage::callable, ".rcall", EShLangCallable},
};

struct Library {
  Library() { glslang::InitializeProcess(); }
  ~Library() { glslang::FinalizeProcess(); }
};

/// Finds an `#include "name"` beside the file that has it.
class Includer : public glslang::TShader::Includer {
 public:
  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
    constexpr size_t kMaxDepth = 64;
    const std::filesystem::path path = std::filesystem::path(includer).parent_path() / name;
    std::error_code ignored;
    if (depth > kMaxDepth || !std::filesystem::is_regular_file(path, ignored)) return nullptr;
    const std::string_view text = ir::strip_byte_order_mark(texts_.emplace_back(read_file(path)));
    return &results_.emplace_back(path, text.data(), text.size(), nullptr);
  }
  void releaseInclude(IncludeResult* /*result*/) override {}

 private:
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
};

/// Gives glslang's errors the form of ours, and leaves out its summary.
[[noreturn]] void report(const std::string& name, const char* log) {
  constexpr std::string_view kPrefix = "ERROR: ";
  std::istringstream lines(log);
  std::string errors;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kPrefix) || line.find("compilation ") != std::string::npos) continue;
    line.erase(line.find_last_not_of(' ') + 1);
    errors += (errors.empty() ? "" : "\n") + line.substr(kPrefix.size());
  }
  if (errors.starts_with(name)) fail("{}", errors);
  fail("{}: {}", name, errors.empty() ? log : errors);
}

}  // namespace

std::optional<ir::Stage> glsl_stage(std::string_view file_name) {
  std::string name = in_lower_case(file_name);
  if (name.ends_with(".glsl")) name.resize(name.rfind('.'));
  const auto* found =
      std::ranges::find_if(kStages, [&](const GlslStage& row) { return name.ends_with(row.extension); });
  return found != std::end(kStages) ? std::optional(found->stage) : std::nullopt;
}

std::vector<uint32_t> compile_glsl(const std::string& name, std::string_view text, ir::Stage stage) {
  const auto* row = std::ranges::find(kStages, stage, &GlslStage::stage);
  if (row == std::end(kStages)) fail("{}: GLSL has no such stage", name);
  constexpr int kDefaultVersion = 450;
  constexpr int kVulkanDialect = 100;
  constexpr auto kRules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);

  const Library library;
  glslang::TShader shader(row->language);
  const char* source = text.data();
  const char* source_name = name.c_str();
  const int length = static_cast<int>(text.size());
  shader.setStringsWithLengthsAndNames(&source, &length, &source_name, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, row->language, glslang::EShClientVulkan, kVulkanDialect);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_3);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_6);
  Includer includer;
  if (!shader.parse(GetDefaultResources(), kDefaultVersion, false, kRules, includer)) report(name, shader.getInfoLog());

  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(kRules)) report(name, program.getInfoLog());
  std::vector<uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(row->language), words);
  return words;
}

}  // namespace tachylite::tools
