// What a module says for people's sake, and the IR does not keep: source text, names and signedness.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <utility>
#include "compiler/ir/ir.h"
#include "compiler/probes/catalog.h"
#include "compiler/spirv/module.h"

namespace tachylite::probes {

/// A reference, as the shader's author would write it.
struct Path {
  struct Step {
    const ir::Instruction* deref;
    /// The length of `text` before this step.
    size_t text_before;
  };

  /// Null where the reference is an address or a choice.
  const ir::Instruction* root = nullptr;
  std::vector<Step> steps;
  /// As in `lights[].color`: an index that is not constant is left out.
  std::string text;
  bool is_signed = false;

  ir::Variable* variable() const { return root != nullptr ? root->variable : nullptr; }
};

/// Instructions are named by their positions, as in ir::SourceLocation::word.
class ModuleFacts {
 public:
  explicit ModuleFacts(std::span<const uint32_t> words);

  /// One for each name.
  std::vector<SourceFile> source_files(const std::vector<std::string>& names) const;
  /// spv::OpNop where no instruction starts there.
  const spirv::Instruction& at(uint32_t word) const;
  /// The OpString that an operand names.
  std::string string_operand(uint32_t word, size_t index) const;
  bool is_zero_operand(uint32_t word, size_t index) const;
  bool is_signed_operand(uint32_t word, size_t index) const;
  /// Whether an access chain, or anything made of its result, is decorated NonUniform.
  bool is_non_uniform(uint32_t word) const { return non_uniform_words_.contains(word); }

  /// Of an operand of a load, store, copy or atomic.
  Path path_of(const ir::Instruction& access, size_t operand = 0) const;
  /// The variable that an image instruction's image was loaded from.
  std::string image_name(uint32_t word) const;

 private:
  /// Follows access chains, copies and (if asked) loads back from an id, visiting each instruction on the way.
  template <typename Visit>
  const spirv::Instruction& trace(spirv::Id id, bool through_loads, Visit visit) const;
  bool is_signed_type(spirv::Id type) const;
  /// Empty if it has none.
  std::string member_name(spirv::Id structure, uint32_t member) const;

  spirv::Module module_;
  std::map<std::pair<spirv::Id, uint32_t>, const spirv::Instruction*> member_names_;
  std::set<uint32_t> non_uniform_words_;
};

}  // namespace tachylite::probes
