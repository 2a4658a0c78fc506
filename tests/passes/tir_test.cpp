// Runs each .tir file. README.md describes them.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "compiler/ir/scanner.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/option_names.h"
#include "compiler/passes/bindings.h"
#include "compiler/passes/pass_manager.h"
#include "tests/passes/script.h"

namespace tachylite::tests {
namespace {

constexpr std::string_view kExpect = "; expect:";

std::vector<std::string> find_files() {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(TIR_FOLDER)) {
    if (entry.path().extension() == ".tir") files.push_back(entry.path().lexically_relative(TIR_FOLDER));
  }
  std::ranges::sort(files);
  return files;
}

class Tir : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    std::stringstream text;
    text << std::ifstream(path_).rdbuf();
    input_ = text.str();
    std::erase(input_, '\r');
    const size_t split = input_.find(kExpect);
    if (split != std::string::npos) expected_ = input_.substr(std::min(split + kExpect.size() + 1, input_.size()));
    input_ = input_.substr(0, split);

    constexpr std::string_view kKeywords[] = {"passes", "options", "scoping", "error", "backends",
                                              "given",  "run",     "then",    "sweep", "ycbcr"};
    std::istringstream lines{std::string(ir::strip_byte_order_mark(input_))};
    uint32_t number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
      // A comment may have a colon too, but not directly after a first word in lower case.
      const size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 2);
      if (!line.starts_with("; ") || end == std::string::npos || line[end] != ':') continue;
      directives_.push_back({number, line.substr(2, end - 2), line.substr(std::min(end + 2, line.size()))});
      ASSERT_EQ(std::ranges::count(kKeywords, directives_.back().keyword), 1) << path_ << ":" << number << ": " << line;
    }
    for (const std::string& name : names_in("options")) compiler::set_option(options_, name);
  }

  std::string text_of(std::string_view keyword) const {
    const auto found = std::ranges::find(directives_, keyword, &Directive::keyword);
    return found != directives_.end() ? found->text : "";
  }

  std::vector<std::string> names_in(std::string_view keyword) const {
    std::string text = text_of(keyword);
    std::ranges::replace(text, ',', ' ');
    std::istringstream words(text);
    return {std::istream_iterator<std::string>(words), {}};
  }

  /// Gives the first descriptor of set 0 the conversion that the `ycbcr` line describes.
  void add_conversion(abi::ResourceLayout& layout) const {
    constexpr std::string_view kModels[] = {"rgb", "ycbcr", "bt709", "bt601", "bt2020"};
    const std::vector<std::string> words = names_in("ycbcr");
    if (words.empty()) return;
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
    layout.conversions[0].push_back(
        {.conversion = {.part_count = static_cast<uint8_t>(std::stoi(words[0])),
                        .model = static_cast<abi::YcbcrModel>(std::ranges::find_if(kModels, has) - kModels),
                        .narrow_range = has("narrow"),
                        .cosited = {has("cosited_x"), has("cosited_y")}}});
  }

  bool apply_passes(ir::Shader& shader, const abi::ResourceLayout& layout) const {
    passes::PassManager manager(shader, options_, &layout);
    bool progress = false;
    for (const std::string& name : names_in("passes")) progress |= manager.run(name);
    return progress;
  }

  void run_everywhere(const ir::Shader& shader, const abi::ResourceLayout& layout, std::string_view when) const {
    if (text_of("run").empty()) return;
    for (const Machine& machine :
         {Machine{"evaluator", {}, options_.subgroup_size}, Machine{"interpreter", Tier::interpreter},
          Machine{"direct code", Tier::direct}, Machine{"JIT", Tier::jit}}) {
      if (machine.subgroup_size != options_.subgroup_size || (machine.tier && text_of("backends") == "none")) return;
      try {
        run_script(directives_, machine, shader, layout);
      } catch (const std::exception& error) {
        FAIL() << path_ << ":" << error.what() << "\non the " << machine.name << ", " << when << " the passes:\n"
               << ir::print(shader);
      }
    }
  }

  const std::string path_ = TIR_FOLDER "/" + GetParam();
  compiler::CompilerOptions options_{.debug = {.validate = true}};
  std::string input_;
  std::string expected_;
  std::vector<Directive> directives_;
};

TEST_P(Tir, Holds) {
  const std::unique_ptr<ir::Shader> shader = ir::parse(input_);
  ir::validate(*shader, "parsing", text_of("scoping") == "open" ? ir::Scoping::open : ir::Scoping::strict);
  abi::ResourceLayout layout = passes::make_up_layout(*shader);
  add_conversion(layout);
  if (const std::string message = text_of("error"); !message.empty()) {
    try {
      apply_passes(*shader, layout);
      FAIL() << "the passes did not fail";
    } catch (const Error& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, message, error.what());
      return;
    }
  }

  const std::unique_ptr<ir::Shader> original = ir::parse(input_);
  run_everywhere(*original, layout, "before");
  if (text_of("passes").empty()) return;
  const bool progress = apply_passes(*shader, layout);
  ir::validate(*shader, "the passes");
  run_everywhere(*shader, layout, "after");
  for (const Directive& directive : directives_) {
    if (directive.keyword == "sweep") sweep(directive, *original, *shader);
  }

  const std::string printed = ir::print(*shader);
  EXPECT_TRUE(progress || printed == ir::print(*original)) << "the passes changed the shader, but reported no progress";
  EXPECT_EQ(ir::print(*ir::parse(printed)), printed);
  if (std::getenv("TIR_UPDATE") != nullptr) {
    std::ofstream(path_) << input_ << kExpect << "\n" << printed;
  } else {
    EXPECT_EQ(printed, expected_) << "TIR_UPDATE=1 rewrites " << path_;
  }
}

std::string test_name(const testing::TestParamInfo<std::string>& file) {
  std::string name = file.param.substr(0, file.param.rfind('.'));
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, Tir, testing::ValuesIn(find_files()), test_name);

}  // namespace
}  // namespace tachylite::tests
