// Decodes a program once: its instructions, where its branches lead, and the Ops of each block.
#include "hw/intel/operands.h"

namespace tachylite::intel {
namespace {

using Decoded = Program::Decoded;

/// The budget is looked at between blocks, and a compiler that makes no tail calls needs stack for each Op of one.
constexpr uint32_t kLongestBlock = 200;

void end_block(const Op* /*op*/, State& /*state*/, Context& /*context*/) {}

void run_generally(const Op* op, State& state, Context& context) {
  state.pc = op->site->address;
  compute(*op->site, state);
  TL_NEXT_OP;
}

void run_message(const Op* op, State& state, Context& context) {
  state.pc = op->site->address;
  send_message(*op->site, enabled_channels(op->site->instruction, state), state, context);
  TL_NEXT_OP;
}

Site decode_site(std::span<const uint8_t> bytes, uint32_t address, const Generation& generation) {
  Site site{.instruction = decode(bytes.subspan(address), generation).value_or(Instruction{.opcode = Opcode::illegal}),
            .address = address,
            .next = address + size_at(bytes.subspan(address), generation)};
  const Instruction& in = site.instruction;
  site.source_count = in.source_count();
  site.directs = info(in.opcode).pipe == Pipe::control && in.opcode != Opcode::nop;
  if (info(in.opcode).pipe == Pipe::send) {
    site.message = served_message(in, in.descriptor);
    site.directs = in.descriptor.end_of_thread || (site.message && site.message->kind == MessageKind::unit);
  }
  return site;
}

/// Where the channels that a branch takes away wait, if it takes any.
std::optional<uint32_t> resume_address(const Site& site, const Decoded& decoded) {
  const Instruction& in = site.instruction;
  const uint32_t uip = site.address + in.uip;
  switch (in.opcode) {
    case Opcode::if_: return site.jump;
    case Opcode::while_: return site.next;
    case Opcode::break_: {
      // The UIP is the loop's `while`.
      const uint32_t end = decoded.at(uip).site;
      const bool is_while = end != Decoded::kNone && decoded.sites[end].instruction.opcode == Opcode::while_;
      return is_while ? decoded.sites[end].next : uip;
    }
    case Opcode::goto_: return in.branch_control ? site.next : uip;
    default: return in.format() == Format::branch2 ? std::optional(uip) : std::nullopt;
  }
}

/// Returns, for each site, whether a branch leads to it.
std::vector<bool> link(Decoded& decoded) {
  std::vector<bool> is_target(decoded.sites.size());
  const auto mark = [&](uint32_t address, bool meets) {
    const uint32_t index = decoded.at(address).site;
    if (index == Decoded::kNone) return;
    is_target[index] = true;
    decoded.sites[index].is_meeting_place |= meets;
  };
  for (Site& site : decoded.sites) {
    const Instruction& in = site.instruction;
    if (!in.has_jip()) continue;
    site.jump = in.opcode == Opcode::goto_ && in.branch_control ? site.address + in.uip : jip_address(in, site.address);
    mark(site.jump, false);
    if (const std::optional<uint32_t> resume = resume_address(site, decoded)) mark(site.resume = *resume, true);
  }
  return is_target;
}

bool has_floats(const Instruction& in) {
  return in.computes() && (is_float(in.dst.type) || is_float(execution_type(in)));
}

void add_ops(const Site& site, std::vector<Op>& ops) {
  const Instruction& in = site.instruction;
  if (site.directs || in.opcode == Opcode::nop) return;
  if (in.computes() ? plan_quickly(site, ops) : plan_message(site, ops)) return;
  Op& op = ops.emplace_back();
  op.run = in.computes() ? run_generally : run_message;
  op.site = &site;
}

}  // namespace

Program::Program(std::span<const uint8_t> bytes, const Generation& generation) : decoded_(std::make_unique<Decoded>()) {
  Decoded& decoded = *decoded_;
  decoded.entries.resize(divide_rounding_up(bytes.size(), kCompactedBytes));
  decoded.sites.reserve(bytes.size() / kInstructionBytes);
  for (uint32_t address = 0; address < bytes.size(); address = decoded.sites.back().next) {
    decoded.entries[address / kCompactedBytes].site = decoded.sites.size();
    decoded.sites.push_back(decode_site(bytes, address, generation));
  }

  const std::vector<bool> is_target = link(decoded);
  for (size_t index = 0; index < decoded.sites.size();) {
    decoded.entries[decoded.sites[index].address / kCompactedBytes].block = decoded.blocks.size();
    Block block{.first_op = static_cast<uint32_t>(decoded.ops.size()),
                .is_meeting_place = decoded.sites[index].is_meeting_place};
    for (bool goes_on = true; goes_on;) {
      const Site& site = decoded.sites[index++];
      add_ops(site, decoded.ops);
      ++block.instructions;
      block.channels += site.instruction.size;
      block.has_floats |= has_floats(site.instruction);
      block.next = site.next;
      if (site.directs) block.exit = &site;
      goes_on = !site.directs && site.instruction.dst.file != File::control && block.instructions < kLongestBlock &&
                index < decoded.sites.size() && !is_target[index];
    }
    decoded.ops.emplace_back().run = end_block;
    decoded.blocks.push_back(block);
  }
}

Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

std::string Program::place(uint32_t pc) const {
  const uint32_t index = decoded_->at(pc).site;
  if (index == Decoded::kNone) return fmt::format("pc {:#x}", pc);
  return fmt::format("pc {:#x}: {}", pc, to_text(decoded_->sites[index].instruction, pc));
}

}  // namespace tachylite::intel
