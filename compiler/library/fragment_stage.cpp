#include "compiler/library/fragment_stage.h"

#include <optional>

#include "compiler/library/blend.h"
#include "compiler/library/depth_stencil.h"
#include "compiler/library/fragment_shader.h"
#include "compiler/library/stage_values.h"

namespace tachylite::library {
namespace {

using ir::Builtin;
using ir::kU32;
using ir::Value;

/// When the per-sample tests are made, and when they write.
enum class TestOrder { early, early_test_late_write, late };

TestOrder choose_test_order(const ir::ShaderInfo& info, const FragmentState& state) {
  if (info.early_fragment_tests) return TestOrder::early;
  const ir::BuiltinSet& outputs = info.builtins_written;
  if (info.writes_memory || outputs.has(Builtin::frag_depth) || outputs.has(Builtin::frag_stencil_ref)) return TestOrder::late;
  if (!info.discards && !outputs.has(Builtin::sample_mask) && !state.alpha_to_coverage) return TestOrder::early;
  // A sample that fails may skip the shader only if failing writes nothing.
  const auto failing_writes = [](const StencilFace& face) { return (face.fail | face.depth_fail) != VK_STENCIL_OP_KEEP; };
  return failing_writes(state.tests.front) || failing_writes(state.tests.back) ? TestOrder::late : TestOrder::early_test_late_write;
}

Value* any_in_quad(ir::Builder& b, Value* condition) {
  constexpr uint32_t kSwapColumns = 0b10'11'00'01;
  constexpr uint32_t kSwapRows = 0b01'00'11'10;
  Value* any = b.select(condition, ~0u, 0);
  for (const uint32_t pattern : {kSwapColumns, kSwapRows}) {
    any = b.ior(any, b.value(ir::Op::quad_swizzle, kU32, {any}, {{ir::Attribute::pattern, pattern}}));
  }
  return b.ine(any, 0);
}

/// Builds a kernel around the shader. Writes to the tile stay outside all control flow, where they need no mask.
class FragmentKernel {
 public:
  FragmentKernel(ir::Shader& shader, const FragmentState& state)
      : info_(shader.info),
        state_(state),
        order_(choose_test_order(shader.info, state)),
        shader_(shader, state),
        b_(*shader.entry().body),
        fragment_(b_, state) {}

  void build() {
    Coverage coverage = fragment_.coverage();
    Coverage visible = coverage;
    std::optional<DepthStencil> tests;
    if (order_ != TestOrder::late) {
      visible = tests.emplace(b_, fragment_, state_.tests, nullptr, nullptr).passing(b_, coverage);
      if (order_ == TestOrder::early) coverage = finish_tests(*tests, coverage);
    }

    Value* wanted = any_covered(b_, visible);
    Value* runs = lanes_to_run(wanted);
    b_.if_then(runs, [&] {
      shader_.place(b_, fragment_, wanted);
      compute_colors();
    });
    if (order_ != TestOrder::early || info_.early_fragment_tests) coverage = apply_shader_coverage(coverage, runs);

    if (order_ == TestOrder::late) {
      Value* depth = shader_.builtin_output(b_, Builtin::frag_depth);
      tests.emplace(b_, fragment_, state_.tests, depth, shader_.builtin_output(b_, Builtin::frag_stencil_ref));
    }
    if (order_ != TestOrder::early) coverage = finish_tests(*tests, coverage);
    write_colors(coverage);
    b_.return_();
  }

 private:
  /// A texel to be stored.
  struct ColorWrite {
    uint32_t attachment;
    uint32_t sample;
    std::vector<ir::Variable*> words;
  };

  Value* lanes_to_run(Value* wanted) {
    if (shader_.minds_idle_lanes()) return shader_.needs_helpers() ? any_in_quad(b_, wanted) : wanted;
    // Otherwise idle lanes are harmless, and it is only worth skipping blocks that a test has killed.
    const bool tested = order_ != TestOrder::late && (state_.tests.depth_format != 0 || state_.tests.stencil);
    return tested ? b_.value(ir::Op::vote_any, ir::kBool, {wanted}) : b_.boolean(true);
  }

  Coverage finish_tests(const DepthStencil& tests, const Coverage& coverage) {
    tests.write(b_, coverage);
    Coverage passed = tests.passing(b_, coverage);
    if (state_.count_samples) {
      Value* counts = load_parameter(b_, ir::kU64, offsetof(abi::FragmentBatch, passed));
      Value* offset = b_.imul(b_.invocation_index(), 4);
      Value* count = b_.load_memory(kU32, counts, offset);
      for (Value* sample : passed) count = b_.iadd(count, b_.u2u(sample, kU32));
      b_.store_memory(counts, offset, count);
    }
    return passed;
  }

  Coverage apply_shader_coverage(Coverage coverage, Value* ran) {
    Value* survives = info_.discards ? b_.iand(ran, shader_.survives(b_)) : nullptr;
    Value* mask = shader_.builtin_output(b_, Builtin::sample_mask);
    Value* alpha = state_.alpha_to_coverage ? shader_.alpha(b_) : nullptr;
    for (uint32_t sample = 0; sample < coverage.size(); ++sample) {
      Value*& covered = coverage[sample];
      Value* id = fragment_.sample_id(b_, sample);
      if (survives != nullptr) covered = b_.iand(covered, survives);
      if (mask != nullptr) covered = b_.iand(covered, b_.ine(b_.iand(mask, b_.ishl(1, id)), 0));
      if (alpha != nullptr) {
        Value* threshold = b_.fmul(b_.fadd(b_.i2f(id, ir::kF32), 0.5f), 1.0f / static_cast<float>(state_.samples));
        covered = b_.iand(covered, b_.flt(threshold, alpha));
      }
    }
    return coverage;
  }

  ir::Values output_color(uint32_t attachment, uint32_t index) {
    ir::Values words = shader_.color(b_, attachment, index);
    const bool is_integer = abi::all_formats()[state_.colors[attachment].format].is_integer();
    if (state_.alpha_to_one && !is_integer) words.back() = to_word(b_, b_.f32(1));
    return words;
  }

  void compute_colors() {
    for (uint32_t attachment = 0; attachment < abi::kMaxColorAttachments; ++attachment) {
      const ColorState& color = state_.colors[attachment];
      if (color.format == 0) continue;
      const uint32_t word_count = (abi::all_formats()[color.format].block_bytes + 3) / 4;
      const ir::Values source = output_color(attachment, 0);
      const ir::Values second_source = output_color(attachment, 1);
      std::vector<ir::Variable*> words;
      for (uint32_t sample = 0; sample < fragment_.sample_count(); ++sample) {
        if (sample == 0 || reads_destination(color)) {
          const TexelWords old = reads_destination(color) ? fragment_.load_texel(b_, attachment, word_count, sample) : TexelWords{};
          words.clear();
          for (Value* word : blend(b_, color, source, second_source, old)) b_.store(*words.emplace_back(&b_.local(kU32)), word);
        }
        color_writes_.push_back({attachment, sample, words});
      }
    }
  }

  void write_colors(const Coverage& coverage) {
    for (const ColorWrite& write : color_writes_) {
      TexelWords words;
      for (ir::Variable* word : write.words) words.push_back(b_.load(*word));
      const TexelWords old = fragment_.load_texel(b_, write.attachment, words.size(), write.sample);
      fragment_.store_texel(b_, write.attachment, write.sample, coverage[write.sample], words, old);
    }
  }

  const ir::ShaderInfo& info_;
  const FragmentState& state_;
  const TestOrder order_;
  FragmentShader shader_;
  ir::Builder b_;
  Fragment fragment_;
  std::vector<ColorWrite> color_writes_;
};

}  // namespace

void lower_fragment_stage(ir::Shader& shader, const FragmentState& state) {
  FragmentKernel(shader, state).build();
  shader.info.invocation_multiple = abi::kItemsPerGroup * abi::kBlockPixels;
  shader.info.stage = ir::Stage::kernel;
}

std::unique_ptr<ir::Shader> build_empty_fragment_stage(const FragmentState& state) {
  std::unique_ptr<ir::Shader> shader = ir::build_kernel([](ir::Builder&) {});
  lower_fragment_stage(*shader, state);
  return shader;
}

}  // namespace tachylite::library
