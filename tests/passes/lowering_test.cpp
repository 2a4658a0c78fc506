// What a .tir file cannot say of the lowering passes: sweeps over values, random programs, limits and shader info.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "base/error.h"
#include "compiler/evaluator/evaluate.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/option_names.h"
#include "compiler/passes/passes.h"
#include "compiler/prepare.h"

namespace tachylite {
namespace {

using ir::Op;

uint64_t run(const ir::Shader& shader, const std::vector<ir::ConstantBits>& arguments) {
  return evaluator::evaluate(shader, shader.entry(), arguments, {}).front().results.front()[0];
}

size_t count(const ir::Shader& shader, Op op) {
  size_t found = 0;
  ir::for_each_instruction(shader, [&](const ir::Instruction& each) { found += each.op() == op ? 1 : 0; });
  return found;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

compiler::CompilerOptions options_with(std::string_view assignment) {
  compiler::CompilerOptions options;
  compiler::set_option(options, assignment);
  return options;
}

/// A function of two parameters that gives the operation of as many as it takes.
std::unique_ptr<ir::Shader> shader_of(Op op, ir::Type type) {
  auto shader = std::make_unique<ir::Shader>();
  ir::Function& function = shader->add_function("main");
  ir::Builder b(*function.body);
  std::vector<ir::Operand> sources = {function.body->add_parameter(type), function.body->add_parameter(type)};
  if (ir::op_info(op).source_classes[1] == ir::TypeClass::U32) sources[1] = b.u2u(sources[1].value, ir::kU32);
  ir::Value* result = b.alu(op, std::span(sources).first(ir::op_info(op).operand_count));
  function.result_types = {result->type()};
  b.return_({result});
  return shader;
}

TEST(LowerInt64, KeepsEveryOperationsMeaning) {
  const std::vector<uint64_t> values = {0,
                                        1,
                                        31,
                                        32,
                                        33,
                                        63,
                                        0x80000000,
                                        0xffffffff,
                                        0x100000000,
                                        ~0ULL,
                                        1ULL << 63,
                                        0x7fffffffffffffff,
                                        ~6ULL,
                                        0xdeadbeef,
                                        0x123456789abcdef0,
                                        0xfedcba9800000001};
  for (const Op op :
       {Op::iadd, Op::isub, Op::ineg, Op::iabs, Op::imul,      Op::umul_high, Op::imul_high, Op::udiv,
        Op::urem, Op::idiv, Op::irem, Op::ieq,  Op::ine,       Op::ult,       Op::ule,       Op::ilt,
        Op::ile,  Op::umin, Op::umax, Op::imin, Op::imax,      Op::iand,      Op::ior,       Op::ixor,
        Op::inot, Op::ishl, Op::ushr, Op::ishr, Op::bit_count, Op::find_lsb,  Op::ufind_msb, Op::bit_reverse}) {
    const auto original = shader_of(op, ir::kU64);
    const auto lowered = ir::clone(*original);
    const compiler::Int64Lowering all = options_with("lower_int64").lower_int64;
    ASSERT_TRUE(passes::lower_int64(*lowered, all)) << ir::name_of(op);
    ASSERT_FALSE(passes::lower_int64(*lowered, all)) << ir::name_of(op);
    ir::validate(*lowered, "lower_int64");
    for (const uint64_t x : values) {
      for (const uint64_t y : values) {
        ASSERT_EQ(run(*lowered, {{x}, {y}}), run(*original, {{x}, {y}})) << ir::name_of(op) << " " << x << " " << y;
      }
    }
  }
}

TEST(LowerDoubles, RoundsExactlyAndGetsQuotientsAndRootsToOneUlp) {
  std::vector<double> values = {0,
                                0.5,
                                1,
                                1.5,
                                2.5,
                                3,
                                0.1,
                                1e-300,
                                1e300,
                                0x1p52,
                                0x1.fffffffffffffp51,
                                12345.678,
                                std::numeric_limits<double>::infinity(),
                                std::nan("")};
  for (const double value : std::vector(values)) values.push_back(-value);
  for (const Op op : {Op::fdiv, Op::fsqrt, Op::ftrunc, Op::ffloor, Op::fceil, Op::fround_even}) {
    const auto original = shader_of(op, ir::kF64);
    const auto lowered = ir::clone(*original);
    ASSERT_TRUE(passes::lower_doubles(*lowered, options_with("lower_doubles").lower_doubles));
    ir::validate(*lowered, "lower_doubles");
    for (const double x : values) {
      for (const double y : values) {
        const std::vector<ir::ConstantBits> arguments = {{std::bit_cast<uint64_t>(x)}, {std::bit_cast<uint64_t>(y)}};
        const uint64_t expected = run(*original, arguments);
        const uint64_t actual = run(*lowered, arguments);
        const bool both_nan = std::isnan(std::bit_cast<double>(expected)) && std::isnan(std::bit_cast<double>(actual));
        const bool is_near = (op == Op::fdiv || op == Op::fsqrt) && actual - expected + 1 <= 2;
        ASSERT_TRUE(actual == expected || both_nan || is_near) << ir::name_of(op) << " " << x << " " << y;
      }
    }
  }
}

/// Stores and loads of a few locals, under branches, loops and jumps to any enclosing construct.
class RandomLocals {
 public:
  explicit RandomLocals(uint32_t seed) : random_(seed), b_(*shader.add_function("main").body) {
    shader.entry().result_types = {ir::kU32};
    ir::Value* start = shader.entry().body->add_parameter(ir::kU32);
    fuel_ = &b_.local(ir::kU32);
    b_.store(*fuel_, b_.u32(12));
    for (ir::Variable*& array : arrays_) {
      array = &shader.add_variable({.type = shader.types().array(shader.types().value(ir::kU32), kLength)});
      for (uint32_t index = 0; index < kLength; ++index) {
        b_.store(b_.deref_array(b_.deref_var(*array), index), b_.iadd(start, pick(100)));
      }
    }
    statements(4);
    b_.return_({mix()});
  }

  ir::Shader shader;

 private:
  static constexpr uint32_t kLength = 2;

  uint32_t pick(uint32_t limit) { return random_() % limit; }

  ir::Value* place() {
    const uint32_t which = pick(arrays_.size());
    ir::Value* array = b_.deref_var(*arrays_[which]);
    if (which != 0 || pick(4) != 0) return b_.deref_array(array, pick(kLength));
    return b_.deref_array(array, b_.urem(b_.load(*fuel_), kLength));
  }

  ir::Value* mix() {
    ir::Value* scaled = b_.imul(b_.load(place()), 37);
    return b_.ixor(scaled, b_.ushr(b_.load(place()), 1));
  }

  ir::Value* condition() { return b_.ieq(b_.urem(mix(), 3), 0); }

  ir::Values body_of(ir::Instruction& label, int depth) {
    if (label.op() == Op::loop) {
      ir::Value* fuel = b_.load(*fuel_);
      b_.exit_if(b_.ieq(fuel, 0), label);
      b_.store(*fuel_, b_.isub(fuel, 1));
    }
    open_.push_back(&label);
    statements(depth);
    open_.pop_back();
    return {};
  }

  void jump() {
    if (open_.empty() || pick(8) == 0) return b_.return_({mix()});
    ir::Instruction& target = *open_[pick(open_.size())];
    target.op() == Op::loop&& pick(2) == 0 ? b_.continue_(target) : b_.exit(target);
  }

  void statements(int depth) {
    for (uint32_t left = 1 + pick(4); left > 0; --left) {
      const auto inner = [&] { statements(depth - 1); };
      switch (depth == 0 ? 0 : pick(7)) {
        case 3: b_.if_then(condition(), inner, inner); break;
        case 4: b_.block({}, [&](ir::Instruction& label) { return body_of(label, depth - 1); }); break;
        case 5: b_.loop({}, {}, [&](ir::Instruction& label, auto&) { return body_of(label, depth - 1); }); break;
        case 6:
          b_.if_then(condition(), [&] {
            statements(0);
            jump();
          });
          break;
        default: {
          ir::Value* value = mix();
          b_.store(place(), value);
        }
      }
    }
  }

  std::mt19937 random_;
  ir::Builder b_;
  ir::Variable* fuel_ = nullptr;
  std::array<ir::Variable*, 3> arrays_{};
  std::vector<ir::Instruction*> open_;
};

TEST(LowerVarsToSsa, KeepsTheResultsOfRandomPrograms) {
  for (uint32_t seed = 0; seed < 120; ++seed) {
    const RandomLocals program(seed);
    const auto promoted = ir::clone(program.shader);
    passes::lower_indirect_derefs(*promoted, {ir::Storage::function}, 2);
    passes::lower_vars_to_ssa(*promoted);
    ir::validate(*promoted, "lower_vars_to_ssa");
    ASSERT_EQ(count(*promoted, Op::load_deref), 0U) << seed;
    const auto prepared = ir::clone(program.shader);
    compiler::prepare_ir(*prepared, nullptr,
                         options_with(seed % 2 == 0 ? "max_selected_elements=0" : "subgroup_size=8"));
    for (const uint64_t start : {0, 5, 1234567}) {
      const uint64_t expected = run(program.shader, {{start}});
      ASSERT_EQ(run(*promoted, {{start}}), expected) << seed;
      ASSERT_EQ(run(*prepared, {{start}}), expected) << seed;
    }
  }
}

/// Each function calls the next `calls` times, inside `nesting` blocks.
std::unique_ptr<ir::Shader> call_chain(int length, int calls, int nesting) {
  auto shader = std::make_unique<ir::Shader>();
  for (int index = 0; index <= length; ++index) shader->add_function(fmt::format("f{}", index));
  for (int index = 0; index <= length; ++index) {
    ir::Builder b(*shader->functions[index]->body);
    b.return_();
    for (int level = 0; level < nesting; ++level) {
      ir::Instruction& block = ir::Builder::at_start(b.region()).instruction(Op::block);
      b.move_to(block.body());
      b.exit(block);
    }
    for (int call = 0; index < length && call < calls; ++call) {
      ir::Builder::at_start(b.region()).instruction(Op::call).callee = shader->functions[index + 1];
    }
  }
  return shader;
}

TEST(InlineFunctions, RefusesWhatWouldGrowTooLargeOrDeep) {
  EXPECT_TRUE(error_of([] { passes::inline_functions(*call_chain(80, 2, 0)); }).starts_with("the shader has more"));
  EXPECT_NE(error_of([] { passes::inline_functions(*call_chain(200, 1, 10)); }).find("nests more"), std::string::npos);
  EXPECT_EQ(error_of([] { passes::inline_functions(*call_chain(20000, 1, 0)); }), "no error");
}

TEST(InlineFunctions, RefusesRecursion) {
  const auto shader = call_chain(3, 1, 0);
  shader->functions[2]->body->first()->callee = shader->functions[1];
  EXPECT_EQ(error_of([&] { passes::inline_functions(*shader); }),
            "the function 'f1' calls itself, which a shader may not");
}

TEST(ConvertToLcssa, RefusesAUseBeforeItsDefinition) {
  const auto shader = ir::build_kernel([](ir::Builder& b) {
    ir::Value* index = b.invocation_index();
    ir::Builder::at_start(b.region()).iadd(index, index);
  });
  EXPECT_EQ(error_of([&] { passes::convert_to_lcssa(*shader); }), "iadd uses a value before its definition");
}

TEST(LowerVariableInitializers, ClearsEveryWordOfSharedMemory) {
  const auto shader = ir::parse(R"(
    shader compute workgroup_size=4,1,1
    var @counts: shared [u32 * 6] = 0
    func @main() {
      return
    })");
  passes::lower_vars_to_explicit_types(*shader, {ir::Storage::shared}, passes::scalar_layout);
  passes::lower_variable_initializers(*shader, {ir::Storage::shared});
  std::vector<uint64_t> cleared;
  evaluator::Environment environment{.arguments = {.invocation_count = 4}};
  environment.observer = [&](const ir::Value& value, const evaluator::Lanes& lanes, auto bits) {
    const auto is_offset = [](const ir::Use& use) { return use.user->op() == Op::store_shared && use.operand == 0; };
    if (std::ranges::none_of(value.uses(), is_offset)) return;
    for (const uint32_t lane : lanes) cleared.push_back(bits[lane][0]);
  };
  evaluator::evaluate(*shader, shader->entry(), {}, environment);
  // The last two lie past the end, and are not stored to.
  EXPECT_EQ(cleared, (std::vector<uint64_t>{0, 4, 8, 12, 16, 20, 24, 28}));
  EXPECT_EQ(shader->info.shared_bytes, 24U);
}

TEST(GatherInfo, ListsOnlyWhatIsLeftAfterOptimising) {
  const auto shader = ir::parse(R"(
    shader fragment
    var @in: input f32x4 location=3
    var @color: output f32x2 location=1 component=1
    var @depth: output f32 builtin=frag_depth
    var @position: input f32x4 builtin=frag_coord
    func @main() {
      %in = deref_var @in
      %all = load_deref %in
      %y = extract %all index=1
      %position = deref_var @position
      %coordinates = load_deref %position
      %z = extract %coordinates index=2
      %pair = vec %y, %z
      %color = deref_var @color
      store_deref %color, %pair
      demote
      return
    })");
  compiler::prepare_ir(*shader, nullptr, {});
  const ir::ShaderInfo& info = shader->info;
  EXPECT_EQ(info.inputs_read, (ir::LocationMasks{0, 0, 0, 0b0010}));
  EXPECT_EQ(info.outputs_written, (ir::LocationMasks{0, 0b0110}));
  EXPECT_TRUE(info.builtins_read.has(ir::Builtin::frag_coord));
  EXPECT_FALSE(info.builtins_written.has(ir::Builtin::frag_depth));
  EXPECT_TRUE(info.discards);
  EXPECT_FALSE(info.writes_memory);
}

TEST(RemoveUnusedVaryings, KeepsTheComponentsThatAreRead) {
  const auto shader = ir::parse(R"(
    shader vertex
    func @main() {
      %v = const u32x3 7, 8, 9
      store_output %v location=0 component=1
      store_output %v location=1
      return
    })");
  ASSERT_TRUE(passes::remove_unused_varyings(*shader, {.inputs_read = {0b1011}}));
  const auto words = evaluator::evaluate(*shader, shader->entry(), {}, {}).front().outputs.words;
  EXPECT_EQ(words, (std::map<uint32_t, uint32_t>{{1, 7}, {3, 9}}));
}

TEST(LowerExplicitIo, RefusesABindingThatTheLayoutLacksOrHasOfAnotherType) {
  const auto prepare = [](const abi::ResourceLayout& layout) {
    const auto shader = ir::parse(R"(
      var @data: storage_buffer {u32 offset=0} set=0 binding=3
      func @main() {
        %data = deref_var @data
        %word = deref_member %data index=0
        %one = const u32 1
        store_deref %word, %one
        return
      })");
    return error_of([&] { compiler::prepare_ir(*shader, &layout, {}); });
  };
  abi::ResourceLayout layout;
  EXPECT_EQ(prepare(layout), "the shader uses 'data' at set 0 binding 3, which the pipeline layout lacks");
  layout.sets[0] = {{.binding = 3, .type = VK_DESCRIPTOR_TYPE_SAMPLER, .count = 1}};
  EXPECT_NE(prepare(layout).find("does not fit its descriptor type"), std::string::npos);
  layout.sets[0][0].type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  EXPECT_EQ(prepare(layout), "no error");
}

TEST(Prepare, RefusesAnOutputThatIsStoredBeforeTheEnd) {
  const std::unique_ptr<ir::Shader> shader = ir::parse(R"(shader vertex
func @main() {
  %x = load_input u32 location=0
  store_output %x location=0
  unreachable
})");
  EXPECT_EQ(error_of([&] { compiler::prepare_ir(*shader, nullptr, {}); }),
            "store_output, from word 0, cannot be used so in a vertex shader");
}

TEST(Prepare, LetsARayShaderWithAResultTerminate) {
  const std::unique_ptr<ir::Shader> shader = ir::parse("shader any_hit\nfunc @main() -> f32 {\nterminate\n}");
  passes::lower_ray_shader(*shader);
  EXPECT_FALSE(ir::find_violation(*shader));
}

TEST(CompilerOptions, AreSetByNameOrByGroup) {
  EXPECT_EQ(options_with("buffer_format=index_offset").buffer_format, compiler::AddressFormat::index_offset);
  EXPECT_TRUE(options_with("lower_int64").lower_int64.shift);
  EXPECT_FALSE(options_with("lower_int64.add").lower_int64.shift);
  EXPECT_FALSE(options_with("divergence.view_index_uniform=0").divergence.view_index_uniform);
  EXPECT_NE(error_of([] { options_with("buffer_format=flat"); }).find("global64 bounded"), std::string::npos);
  EXPECT_NE(error_of([] { options_with("subgroup_size=12"); }).find("power of two"), std::string::npos);
  EXPECT_NE(error_of([] { options_with("speed"); }).find("there is no option 'speed'"), std::string::npos);
}

}  // namespace
}  // namespace tachylite
