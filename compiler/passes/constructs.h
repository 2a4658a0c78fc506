// Surgery on constructs, for the passes that simplify control flow.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::passes {

size_t count_jumps(const ir::Instruction& construct, ir::Op jump);

/// What a construct's result or a loop's parameter may be. Empty for any other value.
ir::Values merged_values(const ir::Value& value);

/// Whether the region's terminator leaves the construct that the region belongs to, and no other.
bool ends_in_own_exit(const ir::Region& region);

/// Moves `first` and all after it to another region, before `position`.
void move_from(ir::Instruction* first, ir::Region& to, ir::Instruction* position = nullptr);

/// Moves all but the region's terminator before `position`.
void move_contents(ir::Region& region, ir::Instruction& position);

/// Makes the users of `values` use `replacements`.
void replace_all(const ir::Values& values, const ir::Values& replacements);

/// A block before `construct` that takes over the users of its results.
ir::Instruction& make_successor_block(ir::Instruction& construct);

/// Drops what cannot run in or after a construct, and the construct itself if that leaves it straight. The
/// instructions after it may go too.
bool dissolve(ir::Instruction& construct);

}  // namespace tachylite::passes
