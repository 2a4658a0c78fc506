#include <cstring>

#include "base/bits.h"
#include "compiler/backends/amd/listing.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;

/// `s_getpc_b64`, and the two additions, of which the first has a literal.
constexpr int64_t kAddressWords = 4;
/// The data starts on a cache line, with at least one before it that is padding alone.
constexpr int64_t kCacheLineWords = 16;

class Assembler {
 public:
  explicit Assembler(const Listing& listing)
      : listing_(listing), is_far_(listing.lines.size()), label_places_(listing.label_count) {}

  // Each round puts the labels where the last found them. Branches only ever grow, so the places settle.
  Assembled run(const std::vector<std::byte>& data) {
    for (is_settled_ = false; !is_settled_;) {
      is_settled_ = true;
      result_ = {};
      for (size_t index = 0; index < listing_.lines.size(); ++index) add_line(index);
      result_.code_words = static_cast<uint32_t>(here());
      const int64_t padded = data.empty() ? here() : align_up(here(), kCacheLineWords) + kCacheLineWords;
      while (here() < padded) encode({.opcode = s_code_end}, listing_.lanes, result_.words);
      place(data_place_);
      is_first_round_ = false;
    }
    result_.words.resize(data_place_ + divide_rounding_up(data.size(), 4));
    if (!data.empty()) std::memcpy(&result_.words[data_place_], data.data(), data.size());
    return std::move(result_);
  }

 private:
  int64_t here() const { return std::ssize(result_.words); }

  void place(int64_t& known) {
    is_settled_ &= known == here();
    known = here();
  }

  void add(const Instruction& instruction) {
    encode(instruction, listing_.lanes, result_.words);
    ++result_.instruction_count;
  }

  void add_address(Operand pair, int64_t target) {
    const int64_t distance = (target - here() - 1) * 4;
    const Operand high = sgpr(pair.code + 1);
    add({s_getpc_b64, pair});
    // The distance is never so small that an assembler would make it an inline constant.
    add({s_add_u32, pair, {pair, literal(static_cast<uint32_t>(distance))}});
    add({s_addc_u32, high, {high, constant(distance < 0 ? UINT32_MAX : 0)}});
  }

  void add_branch(size_t index) {
    Instruction branch = *listing_.lines[index].instruction;
    const int64_t target = label_places_[listing_.lines[index].label];
    const int64_t distance = is_first_round_ ? 0 : target - here() - 1;
    if (!is_far_[index] && distance != static_cast<int16_t>(distance)) {
      is_far_[index] = true;
      is_settled_ = false;
    }
    if (!is_far_[index]) {
      branch.immediate = static_cast<int32_t>(distance);
      return add(branch);
    }
    if (branch.opcode != s_branch) {
      branch.immediate = 1;
      add(branch);
      add({.opcode = s_branch, .immediate = kAddressWords + 1});
    }
    add_address(sgpr(kTemporarySgpr), target);
    add({.opcode = s_setpc_b64, .sources = {sgpr(kTemporarySgpr)}});
  }

  void add_line(size_t index) {
    const Line& line = listing_.lines[index];
    if (!line.instruction) return place(label_places_[line.label]);
    if (line.is_branch()) return add_branch(index);
    if (line.instruction->opcode == s_getpc_b64) return add_address(line.instruction->destination, data_place_);
    add(*line.instruction);
  }

  const Listing& listing_;
  std::vector<bool> is_far_;
  /// In words.
  std::vector<int64_t> label_places_;
  int64_t data_place_ = 0;
  bool is_first_round_ = true;
  bool is_settled_ = false;
  Assembled result_;
};

}  // namespace

Assembled assemble(const Listing& listing, const std::vector<std::byte>& data) { return Assembler(listing).run(data); }

}  // namespace tachylite::amd::backend
