#include <elf.h>
#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "base/bits.h"
#include "base/error.h"
#include "hw/intel/instruction.h"
#include "hw/intel/zebin.h"
#include "hw/sim/elf.h"

namespace tachylite::intel {
namespace {

/// Not a real kernel. Its section holds the functions that kernels call through pointers.
constexpr std::string_view kFunctionHolder = "Intel_Symbol_Table_Void_Program";

uint32_t parse_number(std::string_view text, std::string_view what) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) fail(".ze_info gives \"{}\" as {}", text, what);
  return value;
}

/// Part of a YAML document. One that is missing is empty.
class Node {
 public:
  Node(yaml_document_t* document, const yaml_node_t* node) : document_(document), node_(node) {}

  Node operator[](std::string_view key) const {
    if (!is(YAML_MAPPING_NODE)) return at(0);
    for (const yaml_node_pair_t& pair : std::span(node_->data.mapping.pairs.start, node_->data.mapping.pairs.top)) {
      if (at(pair.key).text() == key) return at(pair.value);
    }
    return at(0);
  }

  std::vector<Node> items() const {
    std::vector<Node> nodes;
    if (!is(YAML_SEQUENCE_NODE)) return nodes;
    for (const int index : std::span(node_->data.sequence.items.start, node_->data.sequence.items.top)) {
      nodes.push_back(at(index));
    }
    return nodes;
  }

  std::string text() const {
    if (!is(YAML_SCALAR_NODE)) return {};
    return {reinterpret_cast<const char*>(node_->data.scalar.value), node_->data.scalar.length};
  }

  uint32_t number(std::string_view key, uint32_t otherwise = 0) const {
    const std::string value = (*this)[key].text();
    return value.empty() ? otherwise : parse_number(value, key);
  }

 private:
  bool is(yaml_node_type_t type) const { return node_ != nullptr && node_->type == type; }
  Node at(int index) const { return {document_, yaml_document_get_node(document_, index)}; }

  yaml_document_t* document_;
  const yaml_node_t* node_;
};

class Document {
 public:
  explicit Document(std::span<const uint8_t> text) {
    if (text.empty()) fail(".ze_info is empty");
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, text.data(), text.size());
    const bool loaded = yaml_parser_load(&parser, &document_) != 0;
    const char* const problem = parser.problem;
    const size_t line = parser.problem_mark.line + 1;
    yaml_parser_delete(&parser);
    if (!loaded) fail("line {} of .ze_info is not YAML: {}", line, problem != nullptr ? problem : "out of memory");
  }
  ~Document() { yaml_document_delete(&document_); }
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  Node root() { return {&document_, yaml_document_get_root_node(&document_)}; }

 private:
  yaml_document_t document_{};
};

std::vector<PayloadItem> read_payload(const Node& list) {
  std::vector<PayloadItem> payload;
  for (const Node& item : list.items()) {
    payload.push_back({.kind = item["arg_type"].text(),
                       .offset_bytes = item.number("offset"),
                       .size_bytes = item.number("size"),
                       .argument = item.number("arg_index"),
                       .source_offset_bytes = item.number("source_offset"),
                       .address_mode = item["addrmode"].text(),
                       .alignment = std::max(item.number("slm_alignment", 16), 1U)});
  }
  return payload;
}

std::vector<ZebinParameter> read_parameters(const Node& root, const std::string& name) {
  std::vector<ZebinParameter> parameters;
  for (const Node& kernel : root["kernels_misc_info"].items()) {
    if (kernel["name"].text() != name) continue;
    for (const Node& item : kernel["args_info"].items()) {
      // Such as "float*;8".
      const std::string type = item["type_name"].text();
      parameters.push_back(
          {item["address_qualifier"].text(), parse_number(type.substr(type.rfind(';') + 1), "a size")});
    }
  }
  return parameters;
}

ZebinKernel read_kernel(const Node& node, const Node& root) {
  const Node environment = node["execution_env"];
  ZebinKernel kernel{.name = node["name"].text(),
                     .simd_size = environment.number("simd_size"),
                     .shared_bytes = environment.number("slm_size"),
                     .thread_payload = read_payload(node["per_thread_payload_arguments"]),
                     .common_payload = read_payload(node["payload_arguments"])};
  kernel.parameters = read_parameters(root, kernel.name);
  if (kernel.simd_size != 8 && kernel.simd_size != 16 && kernel.simd_size != 32) {
    fail("the kernel {} has a SIMD size of {}, not 8, 16 or 32", kernel.name, kernel.simd_size);
  }
  for (const Node& buffer : node["per_thread_memory_buffers"].items()) {
    uint32_t& size = buffer["type"].text() == "scratch" ? kernel.scratch_bytes : kernel.private_bytes;
    size = std::max(size, buffer.number("size"));
  }
  for (const Node& binding : node["binding_table_indices"].items()) {
    kernel.bindings.push_back({binding.number("bti_value"), binding.number("arg_index")});
  }
  const std::vector<Node> sizes = environment["required_work_group_size"].items();
  if (sizes.size() == 3) kernel.required_size.emplace();
  for (size_t axis = 0; axis < 3 && kernel.required_size; ++axis) {
    (*kernel.required_size)[axis] = parse_number(sizes[axis].text(), "a workgroup's size");
  }
  return kernel;
}

/// Refuses a file whose note says that it is for another generation. Ours have no note.
void check_generation(const sim::ElfFile& file) {
  constexpr uint32_t kProductFamilyNote = 1, kFirstGen9Product = 18, kLastGen9Product = 25;
  const sim::ElfSection* const section = file.find_section(".note.intelgt.compat");
  std::span<const uint8_t> notes = section != nullptr ? section->bytes : std::span<const uint8_t>();
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr header;
    std::memcpy(&header, notes.data(), sizeof header);
    const uint64_t value_at = sizeof header + align_up(uint64_t{header.n_namesz}, 4);
    const uint64_t end = value_at + align_up(uint64_t{header.n_descsz}, 4);
    if (end > notes.size()) return;
    if (header.n_type == kProductFamilyNote && header.n_descsz == 4) {
      uint32_t product = 0;
      std::memcpy(&product, &notes[value_at], sizeof product);
      if (product < kFirstGen9Product || product > kLastGen9Product) {
        fail("it is for Intel's product family {}, which is not Gen9; compile it with -device skl", product);
      }
    }
    notes = notes.subspan(end);
  }
}

class Linker {
 public:
  /// Loads the data.
  Linker(const sim::ElfFile& file, uint64_t address, std::vector<ZebinData>& data) : file_(file) {
    constexpr uint64_t kGapBytes = 4096;
    const uint64_t limit = address + sim::kMostLoadedBytes;
    for (const sim::ElfSection& section : file.sections()) {
      if (section.name.starts_with(".text")) functions_at_ = std::max(functions_at_, section.bytes.size());
      if (!section.name.starts_with(".data") && !section.name.starts_with(".bss")) continue;
      if (address > limit || section.size_bytes > limit - address) fail("it has too much data");
      addresses_[&section] = address;
      ZebinData& loaded = data.emplace_back(ZebinData{section.name,
                                                      address,
                                                      {section.bytes.begin(), section.bytes.end()},
                                                      section.name.find(".const") == std::string::npos});
      loaded.bytes.resize(section.size_bytes);
      address = align_up(address + section.size_bytes + kGapBytes, kGapBytes);
    }
    functions_at_ = align_up(functions_at_, kInstructionBytes);
    functions_ = file.find_section(fmt::format(".text.{}", kFunctionHolder));
    if (functions_ != nullptr) addresses_[functions_] = functions_at_;
  }

  std::vector<uint8_t> code_of(const sim::ElfSection& section) const {
    std::vector<uint8_t> code(section.bytes.begin(), section.bytes.end());
    relocate(section.name, code);
    return code;
  }

  /// They have the same address after each kernel's code.
  void append_functions(std::vector<uint8_t>& code) const {
    if (functions_ == nullptr) return;
    const std::vector<uint8_t> functions = code_of(*functions_);
    code.resize(functions_at_);
    code.insert(code.end(), functions.begin(), functions.end());
  }

  void relocate(const std::string& name, std::span<uint8_t> bytes) const {
    constexpr uint32_t kWhole = 1, kLowHalf = 2, kHighHalf = 3;
    const std::vector<sim::ElfSection>& sections = file_.sections();
    for (const sim::ElfSection& table : sections) {
      if ((table.type != SHT_REL && table.type != SHT_RELA) || table.info >= sections.size()) continue;
      if (sections[table.info].name != name) continue;
      if (table.link >= sections.size()) fail("{} has no symbol table", table.name);
      const std::vector<sim::ElfSymbol> symbols = file_.symbols(sections[table.link]);
      for (const sim::ElfRelocation& relocation : sim::ElfFile::relocations(table)) {
        const size_t size = relocation.type == kWhole ? 8 : 4;
        if (relocation.type < kWhole || relocation.type > kHighHalf || relocation.symbol >= symbols.size() ||
            relocation.offset > bytes.size() || size > bytes.size() - relocation.offset) {
          fail("{} has a relocation of type {} at {:#x} that cannot be made", name, relocation.type, relocation.offset);
        }
        uint64_t value = address_of_symbol(symbols[relocation.symbol]) + relocation.addend;
        // In data, a relocation without an addend of its own finds it in place.
        if (table.type == SHT_REL && relocation.type == kWhole && !name.starts_with(".text")) {
          uint64_t addend = 0;
          std::memcpy(&addend, &bytes[relocation.offset], size);
          value += addend;
        }
        if (relocation.type != kWhole && relocation.type != kLowHalf) value >>= 32;
        std::memcpy(&bytes[relocation.offset], &value, size);
      }
    }
  }

 private:
  uint64_t address_of_symbol(const sim::ElfSymbol& symbol) const {
    const std::vector<sim::ElfSection>& sections = file_.sections();
    const auto found = addresses_.find(symbol.section < sections.size() ? &sections[symbol.section] : nullptr);
    if (found == addresses_.end()) fail("it refers to \"{}\", which it does not define", symbol.name);
    return found->second + symbol.address;
  }

  const sim::ElfFile& file_;
  std::map<const sim::ElfSection*, uint64_t> addresses_;
  const sim::ElfSection* functions_ = nullptr;
  size_t functions_at_ = 0;
};

}  // namespace

Zebin read_zebin(std::span<const uint8_t> bytes, uint64_t data_address) {
  const sim::ElfFile file(bytes, kElfMachine, "Intel graphics");
  check_generation(file);
  const sim::ElfSection* const description = file.find_section(".ze_info");
  if (description == nullptr) fail("it has no .ze_info section; ocloc writes one with --format zebin");
  Document document(description->bytes);

  Zebin zebin;
  const Linker linker(file, data_address, zebin.data);
  for (ZebinData& data : zebin.data) linker.relocate(data.name, data.bytes);
  for (const Node& node : document.root()["kernels"].items()) {
    if (node["name"].text() == kFunctionHolder) continue;
    ZebinKernel& kernel = zebin.kernels.emplace_back(read_kernel(node, document.root()));
    const sim::ElfSection* const code = file.find_section(".text." + kernel.name);
    if (code == nullptr) fail("it has no code for the kernel {}", kernel.name);
    kernel.code = linker.code_of(*code);
    if (const sim::ElfSection* const call = file.find_section(".tachylite_call")) {
      kernel.call.assign(call->bytes.begin(), call->bytes.end());
    }
    if (!document.root()["functions"].items().empty()) linker.append_functions(kernel.code);
  }
  return zebin;
}

}  // namespace tachylite::intel
