#include "tests/passes/script.h"

#include <algorithm>
#include <cmath>

#include "base/bits.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/scanner.h"
#include "compiler/ir/text.h"
#include "tests/passes/edge_values.h"

namespace tachylite::tests {
namespace {

using evaluator::Outcome;
using ir::Scanner;

struct Scalar {
  ir::Type type;
  uint64_t bits = 0;
  bool is_approximate = false;
};

bool matches(const Scalar& expected, uint64_t bits) {
  if (bits == expected.bits || !expected.type.is_float()) return bits == expected.bits;
  const double wanted = ir::float_from_bits(expected.bits, expected.type);
  const double number = ir::float_from_bits(bits, expected.type);
  if (std::isnan(wanted)) return std::isnan(number);
  return expected.is_approximate && std::fabs(number - wanted) <= 1e-4 * (wanted != 0 ? std::fabs(wanted) : 1);
}

std::string spell(uint64_t bits, ir::Type type) {
  return type.is_float() ? fmt::format("{} ({:#x})", ir::float_from_bits(bits, type), bits)
                         : fmt::format("{0} ({0:#x})", bits);
}

const ir::Function& take_function(Scanner& in, const ir::Shader& shader) {
  const auto found = std::ranges::find(shader.functions, in.peek_name('@'), &ir::Function::name);
  if (found == shader.functions.end()) in.unexpected("a function of the shader");
  in.take();
  return **found;
}

std::vector<ir::Type> scalars_of(const std::vector<ir::Type>& types) {
  std::vector<ir::Type> scalars;
  for (const ir::Type type : types) scalars.insert(scalars.end(), type.components, type.scalar());
  return scalars;
}

class Script {
 public:
  Script(const Machine& machine, const ir::Shader& shader, const abi::ResourceLayout& layout)
      : machine_(machine), shader_(shader), bench_(machine, shader, layout) {}

  void follow(const Directive& directive) {
    Scanner in(directive.text, directive.line);
    if (directive.keyword == "given") {
      give(in);
    } else if (directive.keyword == "run") {
      run(in);
    } else if (directive.keyword == "then" && !outcomes_.empty()) {
      check_place(in);
    } else if (directive.keyword == "then" && !machine_.tier) {
      in.reject("nothing has run yet");
    }
  }

 private:
  static BufferName take_buffer(Scanner& in) {
    std::string numbers(in.peek());
    std::ranges::replace(numbers, '.', ',');
    Scanner parts(numbers, in.line());
    BufferName name{};
    size_t count = 0;
    parts.list([&] { name.at(count++) = parts.count(); });
    in.take();
    return name;
  }

  /// Of these types, and past their end words.
  std::vector<Scalar> take_scalars(Scanner& in, const std::vector<ir::Type>& types = {}) {
    std::vector<Scalar> scalars;
    in.list([&] {
      const bool is_word = scalars.size() >= types.size();
      if (in.accept("&")) {
        const uint64_t address = bench_.address(take_buffer(in));
        scalars.push_back({ir::kU64, is_word ? address & UINT32_MAX : address});
        if (is_word) scalars.push_back({ir::kU32, address >> 32});
        return;
      }
      const bool is_approximate = in.accept("~");
      const ir::Type type = !is_word ? types[scalars.size()] : is_approximate || in.at_fraction() ? ir::kF32 : ir::kU32;
      const Scalar scalar{type, in.scalar(type), is_approximate};
      scalars.insert(scalars.end(), in.accept("*") ? in.count() : 1, scalar);
    });
    return scalars;
  }

  template <typename Word>
  std::vector<Word> take_given(Scanner& in) {
    in.expect("=");
    std::vector<Word> words;
    for (const Scalar& scalar : take_scalars(in)) words.push_back(static_cast<Word>(scalar.bits));
    return words;
  }

  void give(Scanner& in) {
    if (in.accept("buffer")) {
      const BufferName name = take_buffer(in);
      bench_.given_buffers[name] = take_given<uint32_t>(in);
    } else if (in.accept("push")) {
      bench_.given_push_constants = take_given<uint32_t>(in);
    } else if (in.accept("builtin")) {
      const auto builtin = in.named<ir::Builtin>("a built-in");
      bench_.given_inputs.builtins[builtin] = take_given<uint64_t>(in);
    } else {
      in.expect("input");
      uint32_t index = in.count() * 4;
      for (const uint32_t word : take_given<uint32_t>(in)) bench_.given_inputs.words[index++] = word;
    }
    in.end_line();
  }

  void run(Scanner& in) {
    const ir::Function& function = take_function(in, shader_);
    outcomes_.clear();
    if (machine_.tier && !Workbench::fits_device(shader_, function)) return;
    std::vector<ir::ConstantBits> arguments;
    in.expect("(");
    for (const ir::Value* parameter : function.body->parameters()) {
      ir::ConstantBits& bits = arguments.emplace_back();
      for (unsigned component = 0; component < parameter->type().components; ++component) {
        if (arguments.size() + component > 1) in.expect(",");
        bits[component] = in.accept("&") ? bench_.address(take_buffer(in)) : in.scalar(parameter->type());
      }
    }
    in.expect(")");
    outcomes_ = bench_.run(function, arguments);
    if (in.at_line_end()) return;
    check_each(in, scalars_of(function.result_types), [&](const Outcome& outcome, size_t index) {
      for (size_t result = 0; result < outcome.results.size(); index -= function.result_types[result++].components) {
        if (index < function.result_types[result].components) return outcome.results[result][index];
      }
      in.reject("there are fewer results");
    });
  }

  void check_place(Scanner& in) {
    if (in.accept("buffer")) {
      const std::span<const uint32_t> words = bench_.contents(take_buffer(in));
      return check_each(in, {}, [&](const Outcome&, size_t index) { return words[index]; });
    }
    if (in.accept("discarded"))
      return check_each(in, {}, [](const Outcome& outcome, size_t) { return outcome.discarded; });
    if (in.accept("vertices"))
      return check_each(in, {}, [](const Outcome& outcome, size_t) { return outcome.vertices.size(); });
    const size_t vertex = in.accept("vertex") ? in.count() : SIZE_MAX;
    const auto builtin = in.accept("builtin") ? in.named<ir::Builtin>("a built-in") : ir::Builtin::none;
    if (builtin == ir::Builtin::none) in.expect("output");
    const uint32_t location = builtin == ir::Builtin::none ? in.count() : 0;
    check_each(in, {}, [&](const Outcome& outcome, size_t index) -> uint64_t {
      evaluator::Interface outputs = vertex != SIZE_MAX ? outcome.vertices.at(vertex) : outcome.outputs;
      if (builtin == ir::Builtin::none) return outputs.words[location * 4 + index];
      return index < outputs.builtins[builtin].size() ? outputs.builtins[builtin][index] : 0;
    });
  }

  void check_each(Scanner& in, const std::vector<ir::Type>& types,
                  const std::function<uint64_t(const Outcome&, size_t)>& actual) {
    in.expect("==");
    std::vector<std::vector<Scalar>> lists;
    do lists.push_back(in.accept("_") ? std::vector<Scalar>{} : take_scalars(in, types));
    while (in.accept("|"));
    in.end_line();
    if (lists.size() != 1 && lists.size() != outcomes_.size())
      in.reject(fmt::format("there are {} invocations", outcomes_.size()));
    for (size_t lane = 0; lane < outcomes_.size(); ++lane) {
      const std::vector<Scalar>& expected = lists[lane % lists.size()];
      for (size_t index = 0; index < expected.size(); ++index) {
        const uint64_t bits = actual(outcomes_[lane], index);
        if (matches(expected[index], bits)) continue;
        fail("{}: value {} of invocation {} is {}, not {}", in.line(), index, lane, spell(bits, expected[index].type),
             spell(expected[index].bits, expected[index].type));
      }
    }
  }

  const Machine& machine_;
  const ir::Shader& shader_;
  Workbench bench_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

void run_script(const std::vector<Directive>& script, const Machine& machine, const ir::Shader& shader,
                const abi::ResourceLayout& layout) {
  Script runner(machine, shader, layout);
  for (const Directive& directive : script) runner.follow(directive);
}

void sweep(const Directive& directive, const ir::Shader& before, const ir::Shader& after) {
  Scanner in(directive.text, directive.line);
  Scanner again = in;
  const ir::Function& function = take_function(in, before);
  const ir::Function& changed = take_function(again, after);
  std::vector<std::vector<uint64_t>> choices;
  size_t combinations = 1;
  for (const ir::Value* parameter : function.body->parameters())
    combinations *= choices.emplace_back(edge_values(parameter->type())).size();
  for (size_t combination = 0; combination < combinations; ++combination) {
    std::vector<ir::ConstantBits> arguments;
    std::string spelt;
    size_t rest = combination;
    for (const ir::Value* parameter : function.body->parameters()) {
      const std::vector<uint64_t>& values = choices[parameter->position()];
      ir::ConstantBits& bits = arguments.emplace_back();
      for (unsigned component = 0; component < parameter->type().components; ++component)
        bits[component] = values[(rest + component) % values.size()];
      rest /= values.size();
      spelt += fmt::format(" {:#x}", bits[0]);
    }
    const Outcome expected = evaluator::evaluate(before, function, arguments, {}).front();
    const Outcome actual = evaluator::evaluate(after, changed, arguments, {}).front();
    for (size_t index = 0; index < expected.results.size() * ir::kMaxComponents; ++index) {
      const size_t result = index / ir::kMaxComponents;
      const Scalar wanted{function.result_types[result], expected.results[result][index % ir::kMaxComponents]};
      const uint64_t bits = actual.results.at(result)[index % ir::kMaxComponents];
      if (matches(wanted, bits)) continue;
      fail("{}: for{}, result {} went from {} to {}", directive.line, spelt, result, spell(wanted.bits, wanted.type),
           spell(bits, wanted.type));
    }
  }
}

}  // namespace tachylite::tests
