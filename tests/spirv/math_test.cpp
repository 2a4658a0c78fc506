// The math library's error, against the C library in double.
#include "compiler/library/math.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "compiler/evaluator/evaluate.h"
#include "compiler/ir/alu.h"
#include "compiler/library/math_derived.h"
#include "compiler/passes/passes.h"

namespace tachylite::library {
namespace {

using Unary = ir::Value* (*)(ir::Builder&, ir::Value*);
using Binary = ir::Value* (*)(ir::Builder&, ir::Value*, ir::Value*);
using Reference = double (*)(double);
using std::numbers::pi;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kSamples = 20000;

/// A function's IR, lowered as far as it ever is.
class Function {
 public:
  Function(const std::function<ir::Value*(ir::Builder&, ir::Value*, ir::Value*)>& build, ir::Type first = ir::kF32,
           ir::Type second = ir::kF32)
      : first_(first), second_(second) {
    ir::Function& function = shader_.add_function("function");
    ir::Builder b(*function.body);
    ir::Value* x = function.body->add_parameter(first);
    b.return_({build(b, x, function.body->add_parameter(second))});
    function.result_types = {first};
    passes::lower_transcendentals(shader_);
  }
  Function(Unary build, ir::Type type = ir::kF32)
      : Function([build](ir::Builder& b, ir::Value* x, ir::Value*) { return build(b, x); }, type) {}

  double operator()(double x, double y = 0) const {
    const uint64_t y_bits =
        second_.is_float() ? ir::float_to_bits(y, second_) : static_cast<uint32_t>(static_cast<int>(y));
    const ir::ConstantBits arguments[] = {{ir::float_to_bits(x, first_)}, {y_bits}};
    return ir::float_from_bits(evaluator::evaluate(shader_, shader_.entry(), arguments, {})[0].results[0][0], first_);
  }

 private:
  ir::Shader shader_;
  ir::Type first_;
  ir::Type second_;
};

double absolute(double /*truth*/) { return 1; }
double relative(double truth) { return std::max(std::abs(truth), 1e-30); }
double ulp(double truth) { return std::ldexp(1, std::max(std::ilogb(truth), -126) - 23); }

/// Over even steps, or over even ratios where both bounds are positive.
double worst_error(const Function& function, Reference reference, double low, double high, double (*unit)(double)) {
  double worst = 0;
  for (int step = 0; step <= kSamples; ++step) {
    const double t = static_cast<double>(step) / kSamples;
    const auto x = static_cast<float>(low > 0 ? low * std::pow(high / low, t) : std::lerp(low, high, t));
    const double error = std::abs(function(x) - reference(x)) / unit(reference(x));
    worst = std::isnan(error) ? kInfinity : std::max(worst, error);
  }
  return worst;
}

TEST(Math, SineAndCosine) {
  const Function sine(sin);
  const Function cosine(cos);
  for (const double bound : {pi, 4096.0}) {
    EXPECT_LT(worst_error(sine, std::sin, -bound, bound, absolute), 0x1p-19);
    EXPECT_LT(worst_error(cosine, std::cos, -bound, bound, absolute), 0x1p-19);
  }
  EXPECT_LT(worst_error(sine, std::sin, 1e-20, 1, relative), 0x1p-18);
  EXPECT_EQ(sine(0), 0);
  EXPECT_EQ(cosine(0), 1);
  for (int step = 0; step < 278; ++step) {
    const double x = std::pow(1.37, step);
    EXPECT_LE(std::abs(sine(x)), 1) << x;
    EXPECT_LE(std::abs(cosine(-x)), 1) << x;
  }
  EXPECT_TRUE(std::isnan(sine(kInfinity)));
  EXPECT_TRUE(std::isnan(cosine(NAN)));
}

TEST(Math, Exp2) {
  const Function function(exp2);
  EXPECT_LT(worst_error(function, std::exp2, -1, 1, ulp), 3);
  EXPECT_LT(worst_error(function, std::exp2, -126, 127.99, ulp), 3);
  for (int power = -126; power < 128; ++power) EXPECT_EQ(function(power), std::ldexp(1, power));
  EXPECT_EQ(function(128), kInfinity);
  EXPECT_EQ(function(kInfinity), kInfinity);
  EXPECT_EQ(function(-kInfinity), 0);
  EXPECT_TRUE(std::isnan(function(NAN)));
}

TEST(Math, Log2) {
  const Function function(log2);
  EXPECT_LT(worst_error(function, std::log2, 0.5, 2, absolute), 0x1p-21);
  EXPECT_LT(worst_error(function, std::log2, 2, 8, ulp), 3);
  EXPECT_LT(worst_error(function, std::log2, 2, 3e38, ulp), 3);
  EXPECT_LT(worst_error(function, std::log2, 2e-38, 0.5, ulp), 3);
  for (int power = -126; power < 128; ++power) EXPECT_EQ(function(std::ldexp(1, power)), power);
  EXPECT_EQ(function(0), -kInfinity);
  EXPECT_EQ(function(-0.0), -kInfinity);
  EXPECT_EQ(function(kInfinity), kInfinity);
  EXPECT_TRUE(std::isnan(function(-1)));
  EXPECT_TRUE(std::isnan(function(NAN)));
}

TEST(Math, Pow) {
  const Function function(Binary{pow});
  for (int step = 0; step < 46; ++step) {
    const double x = 0x1p-8 * std::pow(1.25, step);
    for (const double y : {-3.0, 0.5, 2.25, 8.0}) {
      EXPECT_NEAR(function(x, y) / std::pow(static_cast<float>(x), y), 1, 1e-5) << x << " " << y;
    }
  }
  EXPECT_EQ(function(0, 0.001), 0);
  EXPECT_EQ(function(0, 0), 1);
  EXPECT_EQ(function(0, -1), kInfinity);
  EXPECT_EQ(function(1, 1e30), 1);
  EXPECT_EQ(function(-2, 2), 4);
}

TEST(Math, LdexpRoundsOnceForEveryExponent) {
  for (const ir::Type type : {ir::kF16, ir::kF32, ir::kF64}) {
    const Function function(Binary{ldexp}, type, ir::kU32);
    const auto rounded = [&](double x) { return ir::float_from_bits(ir::float_to_bits(x, type), type); };
    for (const double x : {ir::float_from_bits(3, type), rounded(-1.7), rounded(60000)}) {
      for (int exponent = -2200; exponent <= 2200; ++exponent) {
        ASSERT_EQ(function(x, exponent), rounded(std::ldexp(x, exponent))) << x << " " << exponent;
      }
      EXPECT_EQ(function(x, INT32_MIN), 0);
      EXPECT_EQ(std::abs(function(x, INT32_MAX)), kInfinity);
    }
  }
}

TEST(Math, InverseTrigonometry) {
  EXPECT_LT(worst_error({asin}, std::asin, -1, 1, relative), 0x1p-17);
  EXPECT_LT(worst_error({acos}, std::acos, -1, 1, relative), 0x1p-17);
  EXPECT_LT(worst_error({atan}, std::atan, 1e-20, 1e20, relative), 0x1p-17);
  const Function angle(Binary{atan2});
  for (int step = 0; step < 125; ++step) {
    const double turn = -3.1 + 0.05 * step;
    EXPECT_NEAR(angle(7 * std::sin(turn), 7 * std::cos(turn)), turn, 1e-5);
  }
  EXPECT_EQ(angle(0, 0), 0);
  EXPECT_FLOAT_EQ(angle(-kInfinity, 1), -pi / 2);
}

TEST(Math, ExponentialsAndTheirInverses) {
  EXPECT_LT(worst_error({exp}, std::exp, -80, 80, relative), 1e-5);
  EXPECT_LT(worst_error({log}, std::log, 2, 1e38, ulp), 3);
  EXPECT_LT(worst_error({tan}, std::tan, -1.5, 1.5, relative), 1e-5);
  EXPECT_LT(worst_error({sinh}, std::sinh, 1e-9, 88, relative), 1e-5);
  EXPECT_LT(worst_error({cosh}, std::cosh, -88, 88, relative), 1e-5);
  EXPECT_EQ(Function(cosh)(89), kInfinity);
  EXPECT_LT(worst_error({tanh}, std::tanh, -200, 200, relative), 1e-5);
  EXPECT_LT(worst_error({asinh}, std::asinh, 1e-9, 1e38, relative), 1e-5);
  EXPECT_LT(worst_error({acosh}, std::acosh, 1, 1e38, relative), 1e-5);
  EXPECT_LT(worst_error({atanh}, std::atanh, -0.999, 0.999, relative), 1e-5);
}

TEST(Math, HalvesAreRoundedOnceAndDoublesRefused) {
  EXPECT_EQ(Function(sin, ir::kF16)(1), 1723.0 / 2048);
  EXPECT_EQ(Function(log2, ir::kF16)(0x1p-24), -24);
  EXPECT_THROW(Function(exp2, ir::kF64), std::runtime_error);
}

}  // namespace
}  // namespace tachylite::library
