// The dx.* metadata: versions, resources, signatures and the entry point.
#include <fmt/core.h>

#include <algorithm>

#include "base/bits.h"
#include "compiler/backends/dxil/program.h"

namespace tachylite::dxil {
namespace {

using Nodes = std::vector<const Metadata*>;

/// The rules that the container's parts follow are this validator's.
constexpr uint32_t kValidatorMinorVersion = 7;

// Optional properties are lists of tags and values.
constexpr uint32_t kComponentTypeTag = 0;
constexpr uint32_t kUsedMaskTag = 3;
constexpr uint32_t kFlagsTag = 0;
constexpr uint32_t kThreadsTag = 4;

std::string_view name_of(ComponentType type) {
  return type == ComponentType::i32 ? "int" : type == ComponentType::u32 ? "unsigned int" : "float";
}

class Describer {
 public:
  explicit Describer(Program& program) : program_(program), m_(program.module) {}

  void describe() {
    name("llvm.ident", {m_.text("Tachylite")});
    name("dx.version", {i32(1), i32(program_.minor_version)});
    name("dx.valver", {i32(1), i32(kValidatorMinorVersion)});
    name("dx.shaderModel", {m_.text(std::string(program_.stage_name())), i32(6), i32(program_.minor_version)});
    const Metadata* resources = unless_empty({ranges(ResourceClass::srv), ranges(ResourceClass::uav),
                                              ranges(ResourceClass::cbv), ranges(ResourceClass::sampler)});
    if (resources != nullptr) m_.named_metadata.emplace_back("dx.resources", resources);
    const Metadata* signatures = unless_empty({signature(program_.inputs), signature(program_.outputs), nullptr});
    name("dx.entryPoints",
         {m_.value(m_.entry_point), m_.text(m_.entry_point->name), signatures, resources, properties()});
  }

 private:
  const Metadata* i1(bool truth) { return m_.value(m_.i1(truth)); }
  template <typename T>
  const Metadata* i8(T number) {
    return m_.value(m_.i8(static_cast<uint32_t>(number)));
  }
  template <typename T>
  const Metadata* i32(T number) {
    return m_.value(m_.i32(static_cast<uint32_t>(number)));
  }
  void name(std::string_view name, Nodes members) { m_.named_metadata.emplace_back(name, m_.list(std::move(members))); }

  const Metadata* unless_empty(const Nodes& members) {
    return std::ranges::count(members, nullptr) == std::ssize(members) ? nullptr : m_.list(members);
  }

  /// Readers take a texel's type and width from the structure's first member.
  const Type* type_of(const Range& range) {
    const Type* word = m_.integer(32);
    if (range.kind == ResourceKind::constant_buffer) {
      const uint32_t words = std::max(divide_rounding_up(range.size_bytes, sizeof(uint32_t)), 1U);
      return m_.structure(fmt::format("{}.{}", range.type_name(), range.id), {m_.array(word, words)});
    }
    if (range.component == ComponentType::none) return m_.structure("struct." + range.type_name(), {word});
    const bool is_integer = range.component == ComponentType::i32 || range.component == ComponentType::u32;
    const Type* scalar = is_integer ? word : m_.real(32);
    if (range.channels == 1) {
      return m_.structure(fmt::format("class.{}<{}>", range.type_name(), name_of(range.component)), {scalar});
    }
    return m_.structure(
        fmt::format("class.{}<vector<{}, {}> >", range.type_name(), name_of(range.component), range.channels),
        {m_.type(Type::Kind::vector, range.channels, {scalar})});
  }

  Nodes fields_of_class(const Range& range) {
    const Metadata* texel =
        range.component != ComponentType::none ? m_.list({i32(kComponentTypeTag), i32(range.component)}) : nullptr;
    switch (range.resource_class()) {
      // The sample count is left open.
      case ResourceClass::srv: return {i32(range.kind), i32(0), texel};
      // It has no counter, and is not rasteriser-ordered.
      case ResourceClass::uav: return {i32(range.kind), i1(range.is_coherent), i1(false), i1(false), texel};
      case ResourceClass::cbv: return {i32(align_up(range.size_bytes, sizeof(uint32_t))), nullptr};
      default: return {i32(range.compares), nullptr};
    }
  }

  const Metadata* ranges(ResourceClass resource_class) {
    Nodes all;
    for (const Range& range : program_.resources.ranges()) {
      if (range.resource_class() != resource_class) continue;
      const Type* type = range.count == 1 ? type_of(range) : m_.array(type_of(range), range.count);
      Nodes fields = {i32(range.id),      m_.value(m_.undef(m_.pointer(type))),
                      m_.text(""),        i32(range.space),
                      i32(range.binding), i32(range.count != 0 ? range.count : UINT32_MAX)};
      for (const Metadata* field : fields_of_class(range)) fields.push_back(field);
      all.push_back(m_.list(fields));
    }
    return unless_empty(all);
  }

  const Metadata* signature(const Signature& signature) {
    Nodes all;
    for (const Element& element : signature.elements()) {
      all.push_back(m_.list({i32(all.size()), m_.text(std::string(element.semantic.name)), i8(element.type),
                             i8(element.semantic.kind), m_.list({i32(element.semantic_index)}), i8(element.mode),
                             i32(1), i8(element.columns), i32(element.row.value_or(UINT32_MAX)),
                             i8(element.row ? element.first_column : UINT32_MAX),
                             element.used_mask != 0 ? m_.list({i32(kUsedMaskTag), i32(element.used_mask)}) : nullptr}));
    }
    return unless_empty(all);
  }

  const Metadata* properties() {
    uint64_t flags = 0;
    for (const Feature& feature : program_.features) flags |= feature.flags;
    Nodes all;
    if (flags != 0) all = {i32(kFlagsTag), m_.value(m_.literal(m_.integer(64), flags))};
    if (program_.info.stage == ir::Stage::compute) {
      const auto [x, y, z] = program_.info.workgroup_size;
      all.insert(all.end(), {i32(kThreadsTag), m_.list({i32(x), i32(y), i32(z)})});
    }
    return unless_empty(all);
  }

  Program& program_;
  Module& m_;
};

}  // namespace

std::string_view Program::stage_name() const {
  return info.stage == ir::Stage::vertex ? "vs" : info.stage == ir::Stage::fragment ? "ps" : "cs";
}

void add_metadata(Program& program) { Describer(program).describe(); }

}  // namespace tachylite::dxil
