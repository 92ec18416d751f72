#include "cli/generate/man_page.h"

#include <fmt/core.h>

#include "cli/arguments.h"
#include "cli/config/embedded.h"
#include "model/text.h"

namespace trainrules {
namespace {

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
rules \- find silent failures in what training jobs save
.SH SYNOPSIS
.B rules
.IR COMMAND " [" OPTION "]... [" ARGUMENT ]...
.br
.B rules
.BR \-\-help " | " \-\-version
.SH DESCRIPTION
trainrules reads the logs, checkpoints and profiles of a training job, judges them by YAML rules,
and says what went wrong, at which step, in which tensor, and what to try.
.PP
A
.I TARGET
is a YAML config, or files and folders of data.
With data and no config, the default rules run.
Results go to standard output, and progress and diagnostics to standard error.
.SH COMMANDS
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.TP
.B 0
Judged, and no alert reached
.BR \-\-fail\-on .
.TP
.B 1
An alert reached it, even one that has since resolved.
.TP
.B 2
A wrong command line or config.
.TP
.B 3
Could not judge: nothing to read, or too little for the rules.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Switches colour off.
.TP
.B TZ
The time zone of logs whose times name none.
.SH EXAMPLES
Judge a run by the default rules:
.PP
.RS
rules run runs/exp7
.RE
.PP
Write a config for it, and follow the job with that:
.PP
.RS
.nf
rules init runs/exp7
rules watch trainrules.yaml
.fi
.RE
.SH SEE ALSO
The manual is in
.I share/doc/trainrules
below the folder of the installation, such as
.IR /usr .
)";

// For the start of a line too, where a full stop would begin a request.
std::string Escaped(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    if (c == '\\') {
      escaped += "\\e";
    } else if (c == '-') {
      escaped += "\\-";
    } else if (c == '\'') {
      escaped += "\\(aq";
    } else if (c == '`') {
      escaped += "\\(ga";
    } else {
      escaped += c == '\n' ? ' ' : c;
    }
  }
  return std::string(Trim(escaped));
}

std::string OptionEntry(const Option& option) {
  std::string form = "\\fB" + Escaped("--" + LongName(option)) + "\\fR";
  if (!ShortName(option).empty()) form.insert(0, "\\fB\\-" + ShortName(option) + "\\fR, ");
  if (!option.value_name.empty()) form += " \\fI" + Escaped(option.value_name) + "\\fR";
  const std::string choices = option.choices.empty() ? "" : ": " + Join(option.choices, ", ");
  return fmt::format(".TP\n{}\n{}.{}\n", form, Escaped(option.help + choices),
                     option.repeats ? " It can be given more than once." : "");
}

}  // namespace

std::string ManPage(const std::vector<Command>& commands) {
  // With no date, the same release always gives the same page.
  std::string page =
      fmt::format(".TH RULES 1 \"\" \"trainrules {}\" \"User Commands\"\n{}", Version(), kOpening);
  for (const Command& command : commands) {
    page +=
        fmt::format(".SS \"{}\"\n{}\n", Escaped("rules " + command.name + " " + command.operands),
                    Escaped(command.summary + ". " + command.details));
    for (const Option& option : command.options) page += OptionEntry(option);
  }
  return page.append(kClosing);
}

}  // namespace trainrules
