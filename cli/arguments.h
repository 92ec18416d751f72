#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace trainrules {

// Without dashes. An option with no short form gives "".
std::string LongName(const Option& option);
std::string ShortName(const Option& option);

// Fills the operands and options from the words after the command's name. Returns false if they
// ask for help. Throws UsageError.
bool ParseArguments(const Command& command, std::span<const std::string> words,
                    Invocation& invocation);

std::string HelpFor(const Command& command, const Terminal& terminal);

// Throws a UsageError in the form that all of them have.
[[noreturn]] void FailUsage(const std::string& message, const std::string& hint = "");

}  // namespace trainrules
