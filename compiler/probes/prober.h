// What the parts of the instrumenter share.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/prepare.h"
#include "compiler/probes/catalog.h"
#include "compiler/probes/module_facts.h"
#include "hw/abi/resources.h"

namespace tachylite::probes {

/// What is known of an access while it is a deref, for when it has become an address. The access carries one more than
/// its place in Prober::origins as its `index`.
struct Origin {
  const ir::Variable* variable = nullptr;
  ir::Storage storage = ir::Storage::none;
  std::string subject;
  std::string binding;
};

/// A storage buffer that the shader writes.
struct WrittenBuffer {
  ir::Value* base = nullptr;
  ir::Value* size = nullptr;
};

/// The IR that one ray query instruction became: `first` to `last`, in one region.
struct QueryOperation {
  spv::Op opcode;
  ir::Value* query;
  ir::Instruction* first;
  ir::Instruction* last;
};

class Prober {
 public:
  Prober(ir::Shader& shader, const compiler::ShaderSource& source, const abi::ResourceLayout& layout, Catalog& catalog);

  /// Lists a site at the builder's location.
  uint32_t add_site(const ir::Builder& b, Site site);
  /// Builds a probe that all active lanes reach, helpers aside. Values become words; all but the last few may go ahead
  /// in probes of their own.
  void probe(ir::Builder& b, Site site, const ir::Values& values = {});
  /// The same, for the lanes in which the condition holds.
  void probe_if(ir::Builder& b, ir::Value* condition, Site site, const ir::Values& values = {});
  /// For a stage without helpers.
  ir::Value* probe_for_answer(ir::Builder& b, Site site, const ir::Values& values);

  ir::Values identity(ir::Builder& b) const;
  ir::Builder at_start() const { return ir::Builder::at_start(*shader.entry().body); }

  ir::Shader& shader;
  const ModuleFacts facts;
  const abi::ResourceLayout& layout;
  Catalog& catalog;
  Entry& entry;
  Robustness robustness;

  /// Found before any probe is added.
  std::vector<QueryOperation> query_operations;
  std::vector<Origin> origins;
  std::vector<WrittenBuffer> written_buffers;

 private:
  ir::Instruction& build(ir::Builder& b, Site site, std::span<ir::Value* const> words);
};

/// Adds its shape to the site, and gives it widened to suit.
ir::Value* shown(ir::Builder& b, Site& site, ir::Value* value, bool is_signed = false);

// rays.cpp
std::vector<QueryOperation> find_query_operations(const Prober& p);
void check_rays(Prober& p);
void count_traversal_steps(Prober& p);
void follow_queries(Prober& p, ir::Value* is_followed);

// observe.cpp
/// A line about the followed invocation, with `{}` for each value.
void say_if(Prober& p, ir::Builder& b, ir::Value* condition, std::string text, ir::Values values);
void add_counts(Prober& p);
void add_printfs(Prober& p);
void add_following(Prober& p);

// check_values.cpp
ir::Value* any_not_finite(ir::Builder& b, ir::Value* value);
void check_indices(Prober& p);
void check_finite(Prober& p);
void check_descriptors(Prober& p);
void check_images(Prober& p);

// check_memory.cpp
void note_origins(Prober& p);
void check_memory(Prober& p);

}  // namespace tachylite::probes
