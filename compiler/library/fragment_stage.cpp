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
  if (info.writes_memory || outputs.has(Builtin::frag_depth) || outputs.has(Builtin::frag_stencil_ref))
    return TestOrder::late;
  if (!info.discards && !outputs.has(Builtin::sample_mask) && !state.alpha_to_coverage) return TestOrder::early;
  // A sample that fails may skip the shader only if failing writes nothing.
  const auto failing_writes = [](const StencilFace& face) {
    return (face.fail | face.depth_fail) != VK_STENCIL_OP_KEEP;
  };
  return failing_writes(state.tests.front) || failing_writes(state.tests.back) ? TestOrder::late
                                                                               : TestOrder::early_test_late_write;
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

/// Builds a kernel around the shader. Writes to the tile stay outside divergent control flow, and so need no mask.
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
    Coverage visible = fragment_.coverage();
    if (order_ != TestOrder::late) {
      tests_.emplace(b_, fragment_, state_.tests, nullptr, nullptr);
      visible = order_ == TestOrder::early ? finish_tests(visible) : tests_->passing(b_, visible);
    }
    // The rasteriser makes no empty items, but a test may have emptied them.
    const bool tested = order_ != TestOrder::late && (state_.tests.depth_format != 0 || state_.tests.stencil);
    Value* wanted = any_covered(b_, visible);
    Value* worth_shading =
        tested || state_.shade_each_sample ? b_.value(ir::Op::any_in_batch, ir::kBool, {wanted}) : b_.boolean(true);
    b_.if_then(worth_shading, [&] { shade(order_ == TestOrder::early ? visible : fragment_.coverage(), wanted); });
    b_.return_();
  }

 private:
  void shade(Coverage coverage, Value* wanted) {
    Value* runs = b_.boolean(true);
    if (shader_.minds_idle_lanes()) runs = shader_.needs_helpers() ? any_in_quad(b_, wanted) : wanted;
    shader_.place(b_, fragment_, wanted, runs);
    coverage = apply_shader_coverage(coverage);

    if (order_ == TestOrder::late) {
      Value* depth = shader_.builtin_output(b_, Builtin::frag_depth);
      tests_.emplace(b_, fragment_, state_.tests, depth, shader_.builtin_output(b_, Builtin::frag_stencil_ref));
    }
    if (order_ != TestOrder::early) coverage = finish_tests(coverage);
    for (uint32_t attachment = 0; attachment < abi::kMaxColorAttachments; ++attachment) {
      if (state_.colors[attachment].format != 0) write_color(attachment, coverage);
    }
  }

  Coverage finish_tests(const Coverage& coverage) {
    tests_->write(b_, coverage);
    Coverage passed = tests_->passing(b_, coverage);
    if (state_.count_samples) {
      Value* counts = load_parameter(b_, ir::kU64, offsetof(abi::FragmentBatch, passed));
      Value* offset = b_.imul(b_.invocation_index(), 4);
      Value* count = b_.load_memory(kU32, counts, offset);
      for (Value* sample : passed) count = b_.iadd(count, b_.u2u(sample, kU32));
      b_.store_memory(counts, offset, count);
    }
    return passed;
  }

  Coverage apply_shader_coverage(Coverage coverage) {
    Value* survives = info_.discards ? shader_.survives(b_) : nullptr;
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
    if (state_.smooth_lines && !is_integer && attachment == 0 && index == 0) {
      Value* covered = fragment_.line_coverage(b_);
      words.back() = to_word(b_, b_.fmul(b_.bitcast(words.back(), ir::kF32), covered));
    }
    return words;
  }

  void write_color(uint32_t attachment, const Coverage& coverage) {
    const ColorState& color = state_.colors[attachment];
    const uint32_t word_count = (abi::all_formats()[color.format].block_bytes + 3) / 4;
    const ir::Values source = output_color(attachment, 0);
    const ir::Values second_source = output_color(attachment, 1);
    TexelWords words;
    for (uint32_t sample = 0; sample < coverage.size(); ++sample) {
      const TexelWords old = fragment_.load_texel(b_, attachment, word_count, sample);
      if (sample == 0 || reads_destination(color)) words = blend(b_, color, source, second_source, old);
      fragment_.store_texel(b_, attachment, sample, coverage[sample], words, old);
    }
  }

  const ir::ShaderInfo& info_;
  const FragmentState& state_;
  const TestOrder order_;
  FragmentShader shader_;
  ir::Builder b_;
  Fragment fragment_;
  std::optional<DepthStencil> tests_;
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
