#include "runtime/inspect/commands.h"

#include "runtime/inspect/track.h"
#include "runtime/queue/command_processor.h"

namespace tachylite::runtime::command {

void Mark::run(CommandProcessor& processor) const { processor.engine().track()->begin_command(name, command_buffer); }

void PushLabel::run(CommandProcessor& processor) const {
  processor.engine().track()->push_label({reinterpret_cast<const char*>(text.data()), text.size()});
}

void PopLabel::run(CommandProcessor& processor) const { processor.engine().track()->pop_label(); }

}  // namespace tachylite::runtime::command
