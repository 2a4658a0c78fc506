// Where an instruction keeps its operands, and how an SVP64 prefix extends them. Bit 0 is the most significant.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

namespace tachylite::libresoc {

inline constexpr unsigned kRegisterCount = 128;
inline constexpr unsigned kMaxVectorLength = 64;
inline constexpr unsigned kMaxOperands = 6;

/// A CR bit is numbered 4 * field + bit, where LT is 0, GT 1, EQ 2 and SO 3.
enum class File : uint8_t { none, gpr, fpr, cr_field, cr_bit };

enum class Access : uint8_t {
  read,
  /// r0 reads as zero.
  read_or_zero,
  write,
  read_write,
};

/// Immediates that are not one run of bits, or not held as they are written.
enum class Coding : uint8_t {
  plain,
  is_signed,
  /// Signed, but the assembler also takes the unsigned spelling.
  either_sign,
  /// Signed, in bytes, and held in words.
  words,
  minus_one,
  /// The top bit is bit 30.
  shift6,
  /// The top bit comes last.
  mask6,
  /// The two halves are swapped.
  spr,
  /// Bits 16:25, 11:15 and 31.
  dx,
};

struct Field {
  const char* name = "";
  uint8_t first_bit = 0;
  uint8_t bit_count = 0;
  File file = File::none;
  Access access = Access::read;
  Coding coding = Coding::plain;
  /// The EXTRA slot, or -1 for an operand that a prefix does not extend.
  int8_t slot = -1;

  constexpr bool is_register() const { return file != File::none; }
  constexpr bool is_read() const { return is_register() && access != Access::write; }
  constexpr bool is_written() const { return access == Access::write || access == Access::read_write; }
  constexpr Field in(int8_t extra_slot) const {
    Field field = *this;
    field.slot = extra_slot;
    return field;
  }
};

/// Single or twin predication, with three-bit or two-bit slots.
enum class Layout : uint8_t { unprefixed, single3, single2, twin3, twin2 };

/// Which table gives the meaning of the prefix's MODE bits.
enum class ModeClass : uint8_t { arithmetic, condition, displaced, indexed, branch };

/// What bit 31 does: Rc (a dot after the name) or LK (an l).
enum class LastBit : uint8_t { fixed, record, always_records, link };

struct Form {
  Layout layout = Layout::unprefixed;
  ModeClass mode_class = ModeClass::arithmetic;
  LastBit last_bit = LastBit::fixed;
  /// Whether bit 21 is OE (an o after the name).
  bool has_overflow = false;
  /// The slot through which the first operand is read, where it is written through another.
  int8_t tied_slot = -1;
  uint8_t operand_count = 0;
  /// In assembly order; `D(RA)` is D, then RA.
  std::array<Field, kMaxOperands> operands{};

  constexpr Form(Layout layout, ModeClass mode_class, LastBit last_bit, std::initializer_list<Field> fields)
      : layout(layout), mode_class(mode_class), last_bit(last_bit) {
    for (const Field& field : fields) operands[operand_count++] = field;
  }
  constexpr Form with(LastBit bit) const {
    Form form = *this;
    form.last_bit = bit;
    return form;
  }
  constexpr Form with_overflow() const {
    Form form = *this;
    form.has_overflow = true;
    return form;
  }
  constexpr Form tied_to(int8_t slot) const {
    Form form = *this;
    form.tied_slot = slot;
    return form;
  }
  constexpr bool is_twin() const { return layout == Layout::twin3 || layout == Layout::twin2; }
  /// Two-bit slots name only scalars below 64 and vectors that start on an even register.
  constexpr bool is_extra2() const { return layout == Layout::single2 || layout == Layout::twin2; }
};

namespace forms {

using enum File;
using enum Access;
using enum Layout;
using enum ModeClass;
using enum LastBit;

constexpr Field immediate(const char* name, uint8_t first_bit, uint8_t bit_count, Coding coding = Coding::plain) {
  return {name, first_bit, bit_count, none, read, coding};
}

inline constexpr Field RT{"RT", 6, 5, gpr, write};
inline constexpr Field RS{"RS", 6, 5, gpr};
inline constexpr Field RA{"RA", 11, 5, gpr};
inline constexpr Field RA0{"RA", 11, 5, gpr, read_or_zero};
inline constexpr Field RAW{"RA", 11, 5, gpr, write};
inline constexpr Field RAU{"RA", 11, 5, gpr, read_write};
inline constexpr Field RB{"RB", 16, 5, gpr};
inline constexpr Field RC{"RC", 21, 5, gpr};
inline constexpr Field FRT{"FRT", 6, 5, fpr, write};
inline constexpr Field FRS{"FRS", 6, 5, fpr};
inline constexpr Field FRU{"FRS", 6, 5, fpr, read_write};
inline constexpr Field FRA{"FRA", 11, 5, fpr};
inline constexpr Field FRB{"FRB", 16, 5, fpr};
inline constexpr Field FRC{"FRC", 21, 5, fpr};
inline constexpr Field BF{"BF", 6, 3, cr_field, write};
inline constexpr Field BFA{"BFA", 11, 3, cr_field};
inline constexpr Field BT{"BT", 6, 5, cr_bit, write};
inline constexpr Field BA{"BA", 11, 5, cr_bit};
inline constexpr Field BB{"BB", 16, 5, cr_bit};
inline constexpr Field BC{"BC", 21, 5, cr_bit};
inline constexpr Field BI{"BI", 11, 5, cr_bit};

inline constexpr Field SI = immediate("SI", 16, 16, Coding::is_signed);
inline constexpr Field HI = immediate("SI", 16, 16, Coding::either_sign);
inline constexpr Field UI = immediate("UI", 16, 16);
inline constexpr Field D = immediate("D", 16, 16, Coding::is_signed);
inline constexpr Field DS = immediate("DS", 16, 14, Coding::words);
inline constexpr Field DX = immediate("D", 11, 16, Coding::dx);
inline constexpr Field L = immediate("L", 10, 1);
inline constexpr Field SH = immediate("SH", 16, 5);
inline constexpr Field MB = immediate("MB", 21, 5);
inline constexpr Field ME = immediate("ME", 26, 5);
inline constexpr Field SH6 = immediate("SH", 16, 6, Coding::shift6);
inline constexpr Field MB6 = immediate("MB", 21, 6, Coding::mask6);
inline constexpr Field BO = immediate("BO", 6, 5);
inline constexpr Field BD = immediate("BD", 16, 14, Coding::words);
inline constexpr Field LI = immediate("LI", 6, 24, Coding::words);
inline constexpr Field BH = immediate("BH", 19, 2);
inline constexpr Field SPR = immediate("SPR", 11, 10, Coding::spr);
inline constexpr Field FXM = immediate("FXM", 12, 8);
inline constexpr Field IT = immediate("IT", 11, 2);
inline constexpr Field VF = immediate("vf", 25, 1);

inline constexpr Form rt_ra_rb{single3, arithmetic, record, {RT.in(0), RA.in(1), RB.in(2)}};
inline constexpr Form rt_ra_rb_oe = rt_ra_rb.with_overflow();
inline constexpr Form rt_ra_rb_no_rc = rt_ra_rb.with(fixed);
inline constexpr Form rt_ra_rb_rc{single2, arithmetic, fixed, {RT.in(0), RA.in(1), RB.in(2), RC.in(3)}};
inline constexpr Form rt_ra_oe = Form{twin3, arithmetic, record, {RT.in(0), RA.in(1)}}.with_overflow();
inline constexpr Form rt_ra_si{twin3, arithmetic, fixed, {RT.in(0), RA.in(1), SI}};
inline constexpr Form rt_ra_si_dot = rt_ra_si.with(always_records);
inline constexpr Form rt_ra0_si{twin3, arithmetic, fixed, {RT.in(0), RA0.in(1), SI}};
inline constexpr Form rt_ra0_hi{twin3, arithmetic, fixed, {RT.in(0), RA0.in(1), HI}};
inline constexpr Form rt_ra0_rb_bc{single2, arithmetic, fixed, {RT.in(0), RA0.in(1), RB.in(2), BC.in(3)}};
inline constexpr Form rt_ra0_rb_m{single3, arithmetic, record, {RT.in(0), RA0.in(1), RB.in(2), immediate("M", 21, 3)}};
inline constexpr Form rt_bfa{twin3, arithmetic, fixed, {RT.in(0), BFA.in(1)}};
inline constexpr Form rt_bi{twin3, arithmetic, fixed, {RT.in(0), BI.in(1)}};

inline constexpr Form ra_rs_rb{single3, arithmetic, record, {RAW.in(0), RS.in(2), RB.in(1)}};
inline constexpr Form ra_rs_rb_no_rc{single3, arithmetic, fixed, {RAW.in(0), RS.in(1), RB.in(2)}};
inline constexpr Form ra_rs_rb_bytes{single3, condition, fixed, {RAW.in(0), RS.in(1), RB.in(2)}};
inline constexpr Form ra_rs{twin3, arithmetic, record, {RAW.in(0), RS.in(1)}};
inline constexpr Form ra_rs_no_rc = ra_rs.with(fixed);
inline constexpr Form ra_rs_ui{twin3, arithmetic, fixed, {RAW.in(0), RS.in(1), UI}};
inline constexpr Form ra_rs_ui_dot = ra_rs_ui.with(always_records);
inline constexpr Form ra_rs_sh{twin3, arithmetic, record, {RAW.in(0), RS.in(1), SH}};
inline constexpr Form ra_rs_sh6{twin3, arithmetic, record, {RAW.in(0), RS.in(1), SH6}};
inline constexpr Form ra_rs_sh_mb_me{twin3, arithmetic, record, {RAW.in(0), RS.in(1), SH, MB, ME}};
inline constexpr Form ra_rs_rb_mb_me{single3, arithmetic, record, {RAW.in(0), RS.in(2), RB.in(1), MB, ME}};
inline constexpr Form ra_rs_sh6_mb6{twin3, arithmetic, record, {RAW.in(0), RS.in(1), SH6, MB6}};
inline constexpr Form ra_rs_rb_mb6{single3, arithmetic, record, {RAW.in(0), RS.in(2), RB.in(1), MB6}};
inline constexpr Form insert_word = Form{single3, arithmetic, record, {RAU.in(0), RS.in(2), SH, MB, ME}}.tied_to(1);
inline constexpr Form insert_double = Form{single3, arithmetic, record, {RAU.in(0), RS.in(2), SH6, MB6}}.tied_to(1);

inline constexpr Form bf_l_ra_rb{single3, condition, fixed, {BF.in(0), L, RA.in(1), RB.in(2)}};
inline constexpr Form bf_l_ra_si{twin3, condition, fixed, {BF.in(0), L, RA.in(1), SI}};
inline constexpr Form bf_l_ra_ui{twin3, condition, fixed, {BF.in(0), L, RA.in(1), UI}};
inline constexpr Form bf_fra_frb{single3, arithmetic, fixed, {BF.in(0), FRA.in(1), FRB.in(2)}};
inline constexpr Form bf_bfa{twin3, arithmetic, fixed, {BF.in(0), BFA.in(1)}};
inline constexpr Form bt_ba_bb{single3, condition, fixed, {BT.in(0), BA.in(1), BB.in(2)}};

inline constexpr Form frt_frb{twin3, arithmetic, record, {FRT.in(0), FRB.in(1)}};
inline constexpr Form frt_fra_frb{single3, arithmetic, record, {FRT.in(0), FRA.in(1), FRB.in(2)}};
inline constexpr Form frt_fra_frc{single3, arithmetic, record, {FRT.in(0), FRA.in(1), FRC.in(2)}};
inline constexpr Form frt_fra_rb{single3, arithmetic, record, {FRT.in(0), FRA.in(1), RB.in(2)}};
inline constexpr Form frt_fra_frc_frb{single2, arithmetic, record, {FRT.in(0), FRA.in(1), FRC.in(3), FRB.in(2)}};
inline constexpr Form frt_fra_frb_m{
    single3, arithmetic, record, {FRT.in(0), FRA.in(1), FRB.in(2), immediate("M", 21, 4)}};
inline constexpr Form frt_dx{single3, arithmetic, fixed, {FRT.in(0), DX}};
inline constexpr Form frs_dx = Form{twin3, arithmetic, fixed, {FRU.in(0), DX}}.tied_to(1);
inline constexpr Form frt_rb{twin3, arithmetic, fixed, {FRT.in(0), RB.in(1)}};
inline constexpr Form frt_rb_it{twin3, arithmetic, record, {FRT.in(0), RB.in(1), IT}};
inline constexpr Form rt_frb{twin3, arithmetic, record, {RT.in(0), FRB.in(1)}};
inline constexpr Form rt_frb_cvm_it =
    Form{twin3, arithmetic, record, {RT.in(0), FRB.in(1), immediate("CVM", 13, 3), IT}}.with_overflow();

constexpr Form displaced_from(Field data, Field displacement, Field base) {
  // Libre-SOC's tables give a store with update its base in the first slot.
  const bool swapped = data.is_read() && base.is_written();
  return {twin3, displaced, fixed, {data.in(swapped ? 1 : 0), displacement, base.in(swapped ? 0 : 1)}};
}
constexpr Form indexed_from(Field data, Field base) {
  // There, an indexed store with update has one slot for two registers, so it takes no prefix here.
  const Layout layout = data.is_read() && base.is_written() ? unprefixed : twin2;
  return {layout, indexed, fixed, {data.in(0), base.in(1), RB.in(2)}};
}
inline constexpr Form rt_d = displaced_from(RT, D, RA0);
inline constexpr Form rt_du = displaced_from(RT, D, RAU);
inline constexpr Form rt_ds = displaced_from(RT, DS, RA0);
inline constexpr Form rt_dsu = displaced_from(RT, DS, RAU);
inline constexpr Form rs_d = displaced_from(RS, D, RA0);
inline constexpr Form rs_du = displaced_from(RS, D, RAU);
inline constexpr Form rs_ds = displaced_from(RS, DS, RA0);
inline constexpr Form rs_dsu = displaced_from(RS, DS, RAU);
inline constexpr Form frt_d = displaced_from(FRT, D, RA0);
inline constexpr Form frt_du = displaced_from(FRT, D, RAU);
inline constexpr Form frs_d = displaced_from(FRS, D, RA0);
inline constexpr Form frs_du = displaced_from(FRS, D, RAU);
inline constexpr Form rt_x = indexed_from(RT, RA0);
inline constexpr Form rt_xu = indexed_from(RT, RAU);
inline constexpr Form rs_x = indexed_from(RS, RA0);
inline constexpr Form rs_xu = indexed_from(RS, RAU);
inline constexpr Form rs_x_dot = rs_x.with(always_records);
inline constexpr Form frt_x = indexed_from(FRT, RA0);
inline constexpr Form frt_xu = indexed_from(FRT, RAU);
inline constexpr Form frs_x = indexed_from(FRS, RA0);
inline constexpr Form frs_xu = indexed_from(FRS, RAU);

inline constexpr Form li{unprefixed, branch, link, {LI}};
inline constexpr Form bo_bi_bd{single3, branch, link, {BO, BI.in(0), BD}};
inline constexpr Form bo_bi_bh{single3, branch, link, {BO, BI.in(0), BH}};
inline constexpr Form bo_bi_bh_scalar{unprefixed, branch, link, {BO, BI, BH}};

constexpr Form scalar_only(std::initializer_list<Field> fields) { return {unprefixed, arithmetic, fixed, fields}; }
inline constexpr Form nothing = scalar_only({});
inline constexpr Form rt = scalar_only({RT});
inline constexpr Form frt = scalar_only({FRT});
inline constexpr Form rt_dx = scalar_only({RT, DX});
inline constexpr Form rt_spr = scalar_only({RT, SPR});
inline constexpr Form spr_rs = scalar_only({SPR, RS});
inline constexpr Form rt_fxm = scalar_only({RT, FXM});
inline constexpr Form fxm_rs = scalar_only({FXM, RS});
inline constexpr Form flm_frb = scalar_only({immediate("FLM", 7, 8), FRB});
inline constexpr Form field_u = scalar_only({immediate("BF", 6, 3), immediate("U", 16, 4)});
inline constexpr Form fpscr_bit = scalar_only({immediate("BT", 6, 5)});
inline constexpr Form level = scalar_only({immediate("LEV", 20, 7)});
inline constexpr Form sync_kind = scalar_only({immediate("L", 9, 2)});
inline constexpr Form to_ra_rb = scalar_only({immediate("TO", 6, 5), RA, RB});
inline constexpr Form to_ra_si = scalar_only({immediate("TO", 6, 5), RA, SI});
inline constexpr Form set_length =
    scalar_only({RT, RA0, immediate("N", 16, 7, Coding::minus_one), VF, immediate("vs", 24, 1), immediate("ms", 23, 1)})
        .with(record);
inline constexpr Form step{twin3, arithmetic, record, {RT.in(0), RA0.in(1), immediate("S", 16, 7), VF}};

}  // namespace forms
}  // namespace tachylite::libresoc
