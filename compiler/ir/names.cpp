#include "compiler/ir/names.h"

#include <algorithm>
#include <span>
#include <vector>

namespace tachylite::ir {
namespace {

using Names = std::span<const std::string_view>;

// Names that are C++ keywords end in an underscore, which text leaves off.
constexpr auto kOpNames = [] {
  std::array<std::string_view, std::size(op_table::kOps)> names;
  for (size_t index = 0; index < names.size(); ++index) {
    names[index] = op_table::kOps[index].name;
    if (names[index].ends_with('_')) names[index].remove_suffix(1);
  }
  return names;
}();

constexpr std::string_view kStageNames[] = {
    "kernel", "compute",        "vertex",       "tess_control", "tess_evaluation", "geometry", "fragment", "task",
    "mesh",   "ray_generation", "intersection", "any_hit",      "closest_hit",     "miss",     "callable"};

constexpr std::string_view kStorageNames[] = {"none",           "function",       "global",        "input",  "output",
                                              "uniform_buffer", "storage_buffer", "push_constant", "shared", "physical",
                                              "resource",       "constant",       "task_payload",  "generic"};

constexpr std::string_view kBuiltinNames[] = {
#define TL_BUILTIN(name, spirv) #name,
#include "compiler/ir/builtins.inc"
#undef TL_BUILTIN
};

constexpr std::string_view kAttributeNames[] = {
#define TL_ATTRIBUTE(name, spelling) #name,
#include "compiler/ir/attributes.inc"
#undef TL_ATTRIBUTE
};

constexpr std::string_view Number;
constexpr std::string_view Flag = "<flag>";
constexpr std::string_view OpName = "<op>";
constexpr std::string_view BuiltinName = "<builtin>";

constexpr std::string_view kSpellings[] = {
#define TL_ATTRIBUTE(name, spelling) spelling,
#include "compiler/ir/attributes.inc"
#undef TL_ATTRIBUTE
};

Names names(Op /*tag*/) { return kOpNames; }
Names names(Stage /*tag*/) { return kStageNames; }
Names names(Storage /*tag*/) { return kStorageNames; }
Names names(Builtin /*tag*/) { return kBuiltinNames; }
Names names(Attribute /*tag*/) { return kAttributeNames; }

std::optional<uint32_t> position_in(Names list, std::string_view name) {
  const auto found = std::ranges::find(list, name);
  if (found == list.end()) return std::nullopt;
  return static_cast<uint32_t>(found - list.begin());
}

std::vector<std::string_view> value_names(Attribute attribute) {
  std::string_view rest = kSpellings[static_cast<size_t>(attribute)];
  if (rest == OpName) return {kOpNames.begin(), kOpNames.end()};
  if (rest == BuiltinName) return {std::begin(kBuiltinNames), std::end(kBuiltinNames)};
  std::vector<std::string_view> words;
  while (!rest.empty()) {
    words.push_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(words.back().size() + 1, rest.size()));
  }
  return words;
}

}  // namespace

std::string_view name_of(Op op) { return kOpNames[static_cast<size_t>(op)]; }
std::string_view name_of(Stage stage) { return kStageNames[static_cast<size_t>(stage)]; }
std::string_view name_of(Storage storage) { return kStorageNames[static_cast<size_t>(storage)]; }
std::string_view name_of(Builtin builtin) { return kBuiltinNames[static_cast<size_t>(builtin)]; }
std::string_view name_of(Attribute attribute) { return kAttributeNames[static_cast<size_t>(attribute)]; }

template <typename Enum>
std::optional<Enum> find_named(std::string_view name) {
  const std::optional<uint32_t> position = position_in(names(Enum{}), name);
  if (!position) return std::nullopt;
  return static_cast<Enum>(*position);
}

template std::optional<Op> find_named(std::string_view);
template std::optional<Stage> find_named(std::string_view);
template std::optional<Storage> find_named(std::string_view);
template std::optional<Builtin> find_named(std::string_view);
template std::optional<Attribute> find_named(std::string_view);

bool is_flag(Attribute attribute) { return kSpellings[static_cast<size_t>(attribute)] == Flag; }

std::string spell_value(Attribute attribute, uint32_t value) {
  const std::vector<std::string_view> words = value_names(attribute);
  return value < words.size() ? std::string(words[value]) : std::to_string(value);
}

std::optional<uint32_t> find_value(Attribute attribute, std::string_view name) {
  return position_in(value_names(attribute), name);
}

}  // namespace tachylite::ir
