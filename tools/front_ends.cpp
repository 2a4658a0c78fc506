#include "tools/front_ends.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <spirv-tools/libspirv.hpp>

#include "base/error.h"
#include "compiler/ir/names.h"
#include "compiler/ir/scanner.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/spirv/read.h"
#include "tools/files.h"
#include "tools/kernel_launch.h"

namespace tachylite::tools {
namespace {

enum class Language { spirv, assembly, glsl, text_ir };

constexpr std::string_view kMagic = "\x03\x02\x23\x07";
constexpr std::string_view kSwappedMagic = "\x07\x23\x02\x03";

bool has_magic(std::string_view bytes) { return bytes.starts_with(kMagic) || bytes.starts_with(kSwappedMagic); }

/// Without a byte-order mark, and with every line ending as on Unix.
std::string plain_text(std::string_view bytes) {
  bytes = ir::strip_byte_order_mark(bytes);
  std::string text;
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (!bytes.substr(at).starts_with("\r\n")) text += bytes[at] == '\r' ? '\n' : bytes[at];
  }
  return text;
}

Language find_language(const SourceFile& file) {
  const std::string name = in_lower_case(file.name);
  const auto holds = [&](std::string_view text) { return file.bytes.find(text) != std::string::npos; };
  if (has_magic(file.bytes)) return Language::spirv;
  if (file.bytes.starts_with("\xff\xfe") || file.bytes.starts_with("\xfe\xff"))
    fail("{}: it is UTF-16; save it as UTF-8", file.name);
  if (file.bytes.empty()) fail("{}: it is empty", file.name);
  if (name.ends_with(".spv")) return Language::spirv;
  if (name.ends_with(".spvasm")) return Language::assembly;
  if (name.ends_with(".tir")) return Language::text_ir;
  if (name.ends_with(".glsl") || glsl_stage(file.name)) return Language::glsl;
  if (name.ends_with(".cl")) fail("{}: compile OpenCL C to SPIR-V first, as with clang --target=spirv64 -c", file.name);
  // Assembly may quote the GLSL that it came from.
  if (holds("OpMemoryModel")) return Language::assembly;
  if (holds("#version")) return Language::glsl;
  if (holds("func @")) return Language::text_ir;
  fail("{}: it is not SPIR-V, SPIR-V assembly (.spvasm), GLSL (.comp, .vert, .frag and so on) or text IR (.tir)",
       file.name);
}

std::vector<uint32_t> words_of(std::string_view bytes) {
  if (bytes.size() % 4 != 0) fail("it ends at byte {}, within a word", bytes.size());
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (bytes.starts_with(kSwappedMagic)) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  }
  return words;
}

/// It is a good name for a constant, but no id.
bool uses_name_zero(std::string_view text) {
  for (size_t at = text.find("%0"); at != std::string_view::npos; at = text.find("%0", at + 1)) {
    if (at + 2 == text.size() || std::isspace(static_cast<unsigned char>(text[at + 2])) != 0) return true;
  }
  return false;
}

std::vector<uint32_t> assemble(std::string_view text) {
  spvtools::SpirvTools assembler(SPV_ENV_VULKAN_1_3);
  std::string error;
  assembler.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t& position, const char* message) {
        error = fmt::format("{}:{}: {}", position.line + 1, position.column + 1, message);
      });
  std::vector<uint32_t> words;
  // So that a message's %12 is the file's %12.
  const uint32_t options =
      uses_name_zero(text) ? SPV_TEXT_TO_BINARY_OPTION_NONE : SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS;
  if (!assembler.Assemble(text.data(), text.size(), &words, options)) fail("{}", error);
  return words;
}

spirv::EntryPoint choose_entry_point(const SourceFile& file, std::span<const uint32_t> words) {
  std::vector<spirv::EntryPoint> fitting = spirv::list_entry_points(words);
  std::string all;
  for (const auto& [name, stage] : fitting)
    all += fmt::format("{}{} ({})", all.empty() ? "" : ", ", name, ir::name_of(stage));
  if (fitting.empty()) fail("it has no entry point of a stage that is supported");
  std::erase_if(fitting, [&](const spirv::EntryPoint& entry) {
    return (file.stage && entry.stage != file.stage) || (!file.entry_point.empty() && entry.name != file.entry_point);
  });
  if (fitting.size() != 1) fail("choose one of its entry points with --entry and --stage: {}", all);
  return fitting.front();
}

/// Puts the file's name and then `separator` before an Error's message.
template <typename Step>
auto naming(const SourceFile& file, std::string_view separator, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    fail("{}{}{}", file.name, separator, error.what());
  }
}

std::unique_ptr<ir::Shader> read_module(const SourceFile& file, std::span<const uint32_t> words) {
  return naming(file, ": ", [&] {
    const std::vector<std::string> kernels =
        file.choose_shape ? spirv::list_kernels(words) : std::vector<std::string>();
    if (kernels.empty() || file.stage.value_or(ir::Stage::compute) > ir::Stage::compute) {
      const auto [name, stage] = choose_entry_point(file, words);
      return spirv::read({words, stage, name});
    }
    return spirv::read_kernel(words, kernels[choose_kernel(kernels, file.entry_point)], file.choose_shape);
  });
}

std::unique_ptr<ir::Shader> read_text_ir(const SourceFile& file, std::string_view text) {
  // What follows in a test of a pass is that pass's result.
  text = text.substr(0, text.find("\n; expect:"));
  std::unique_ptr<ir::Shader> shader = naming(file, ":", [&] { return ir::parse(text); });
  if (file.stage) shader->info.stage = *file.stage;
  if (file.entry_point.empty()) return shader;
  const auto entry = std::ranges::find(shader->functions, file.entry_point, &ir::Function::name);
  if (entry == shader->functions.end()) fail("{}: it has no function @{}", file.name, file.entry_point);
  std::rotate(shader->functions.begin(), entry, entry + 1);
  return shader;
}

std::unique_ptr<ir::Shader> read(const SourceFile& file, Language language) {
  if (language == Language::spirv) return read_module(file, naming(file, ": ", [&] { return words_of(file.bytes); }));
  const std::string text = plain_text(file.bytes);
  if (language == Language::text_ir) return read_text_ir(file, text);
  if (language == Language::assembly) return read_module(file, naming(file, ":", [&] { return assemble(text); }));
  const std::optional<ir::Stage> stage = file.stage ? file.stage : glsl_stage(file.name);
  if (!stage) fail("{}: give its stage with --stage, or a name that ends in .comp, .vert, .frag and so on", file.name);
  return read_module(file, compile_glsl(file.name, text, *stage));
}

}  // namespace

bool is_spirv(std::string_view bytes) {
  const bool is_text = bytes.find('\0') == std::string_view::npos;
  return has_magic(bytes) || (is_text && bytes.find("OpMemoryModel") != std::string_view::npos);
}

std::vector<uint32_t> spirv_words(std::string_view bytes) {
  return has_magic(bytes) ? words_of(bytes) : assemble(plain_text(bytes));
}

std::unique_ptr<ir::Shader> load_shader(const SourceFile& file) {
  const Language language = find_language(file);
  std::unique_ptr<ir::Shader> shader = read(file, language);
  const std::optional<ir::Violation> violation = ir::find_violation(*shader, ir::Scoping::open);
  if (!violation) return shader;
  if (violation->instruction == nullptr) fail("{}: {}", file.name, violation->message);
  const ir::SourceLocation& location = violation->instruction->location;
  if (language == Language::text_ir) fail("{}:{}: {}", file.name, location.line, violation->message);
  fail("{}: at word {}: {}", file.name, location.word, violation->message);
}

}  // namespace tachylite::tools
