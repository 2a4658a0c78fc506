// Functions and calls. Parameters and results are flattened into their leaves.
#include <algorithm>

#include "compiler/spirv/flow_graph.h"
#include "compiler/spirv/limits.h"
#include "compiler/spirv/opencl/kernel.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

const Type& signature_of(const Reader& r, Id function) {
  const Instruction& declaration = r.module.definition(function);
  const Type& type = r.types[declaration[1]];
  if (type.kind != Type::Kind::function) fail("%{} is not a function type", type.id);
  expect_same_shape(r.types[declaration.type], *type.element);
  return type;
}

/// Declares the functions that the entry point can reach, callers first, and refuses recursion.
class CallTree {
 public:
  explicit CallTree(Reader& r) : r_(r) {}

  /// Gives the length of the longest chain of calls from the function.
  uint32_t declare(Id id, uint32_t depth) {
    const auto [entry, is_new] = heights_.try_emplace(id, kOpen);
    uint32_t& height = entry->second;
    if (!is_new && height == kOpen) fail("%{} calls itself, which Vulkan and OpenCL do not allow", id);
    if (depth + (is_new ? 0 : height) > kMaxCallDepth) fail("calls nest more than {} deep", kMaxCallDepth);
    if (!is_new) return height;

    add_function(id);
    uint32_t longest = 0;
    for (const Instruction& in : r_.module.function(id)) {
      if (in.opcode != spv::OpFunctionCall) continue;
      r_.begin(in);
      if (r_.kernel != nullptr && r_.module.is_imported(in[0])) continue;
      longest = std::max(longest, 1 + declare(in[0], depth + 1));
    }
    return height = longest;
  }

  const std::vector<Id>& functions() const { return functions_; }

 private:
  static constexpr uint32_t kOpen = UINT32_MAX;

  void add_function(Id id) {
    r_.begin(r_.module.definition(id));
    const Type& signature = signature_of(r_, id);
    const bool is_entry = functions_.empty();
    if (r_.module.is_imported(id)) fail("it has no blocks");
    if (is_entry &&
        (signature.element->kind != Type::Kind::none || (!signature.members.empty() && r_.kernel == nullptr))) {
      fail("an entry point has neither parameters nor a result");
    }
    // glslang appends the parameters' types to a name.
    const std::string name = is_entry ? r_.source.entry_point : r_.module.name(id);
    ir::Function& function = r_.shader.add_function(name.substr(0, name.find('(')));
    function.result_types = r_.leaf_types(*signature.element);
    for (const Type* parameter : signature.members) {
      if (is_entry) break;
      for (const ir::Type type : r_.leaf_types(*parameter)) function.body->add_parameter(type);
    }
    r_.functions[id] = &function;
    functions_.push_back(id);
  }

  Reader& r_;
  std::unordered_map<Id, uint32_t> heights_;
  std::vector<Id> functions_;
};

void read_function(Reader& r, Id id) {
  const std::span<const Instruction> instructions = r.module.function(id);
  const FlowGraph graph(r, instructions);
  ir::Region& body = *r.functions[id]->body;
  r.function = id;
  r.graph = &graph;
  r.block = 0;
  r.b = ir::Builder(body);
  const bool is_entry = r.functions[id] == &r.shader.entry();
  if (is_entry && r.kernel == nullptr) {
    initialize_globals(r);
    begin_ray_shader(r);
  }

  const Values arguments = is_entry && r.kernel != nullptr ? load_kernel_arguments(r) : body.parameters();
  std::span<Value* const> parameters = arguments;
  for (const Instruction& in : instructions) {
    if (in.opcode != spv::OpFunctionParameter) continue;
    parameters = r.define_from(in, parameters);
    if (r.kernel != nullptr && !is_entry && r.module.decorations(in.result).has(spv::DecorationFuncParamAttr)) {
      r.define(copy_parameter(r, address_operand(r, in.result).value, *r.result_type().element));
    }
  }
  read_blocks(r, graph, body);
  r.graph = nullptr;
}

void read_call(Reader& r, const Instruction& in) {
  if (!r.functions.contains(in[0])) return read_imported_call(r, in);
  const Type& signature = signature_of(r, in[0]);
  if (in.size() - 1 != signature.members.size()) {
    fail("it has {} arguments, but its function takes {}", in.size() - 1, signature.members.size());
  }
  Values arguments;
  for (size_t index = 0; index < signature.members.size(); ++index) {
    for (Value* leaf : r.leaves(in[index + 1], *signature.members[index])) arguments.push_back(leaf);
  }
  expect_same_shape(r.result_type(), *signature.element);
  ir::Instruction& call = r.b.instruction(Op::call, std::move(arguments));
  call.callee = r.functions[in[0]];
  for (const ir::Type type : call.callee->result_types) call.add_result(type);
  if (signature.element->kind != Type::Kind::none) r.define(call.results());
}

void read_kernel_instruction(Reader& r, const Instruction& in) {
  for (const auto read_topic :
       {read_kernel_memory, read_kernel_vector, read_composite, read_opencl_std, read_debug, read_atomic}) {
    if (read_topic(r, in)) return;
  }
  if (!read_by_component(r, in, read_kernel_arithmetic) && !read_kernel_group(r, in))
    fail("it is not supported in a kernel");
}

}  // namespace

void read_call_tree(Reader& r, Id entry) {
  CallTree tree(r);
  tree.declare(entry, 0);
  for (const Id id : tree.functions()) read_function(r, id);
}

void read_instruction(Reader& r, const Instruction& in) {
  r.begin(in);
  if (in.opcode == spv::OpFunctionCall) return read_call(r, in);
  if (in.opcode == spv::OpUndef && read_constant(r, in)) return;
  if (r.kernel != nullptr) return read_kernel_instruction(r, in);
  for (const auto read_topic : {read_memory, read_composite, read_arithmetic, read_debug, read_image, read_atomic,
                                read_subgroup, read_stage_operation, read_ray_query, read_shader_call}) {
    if (read_topic(r, in)) return;
  }
  if (in.opcode != spv::OpExtInst) fail("it is not supported");
  read_glsl(r, in);
}

}  // namespace tachylite::spirv
