#include "readers/console/console_format.h"
#include "readers/format.h"
#include "readers/gpu/dcgm_text.h"
#include "readers/gpu/smi_csv.h"
#include "readers/gpu/smi_dmon.h"
#include "readers/gpu/smi_table.h"
#include "readers/smdebug/trial_format.h"
#include "readers/tfevents/event_format.h"

namespace trainrules {

std::vector<std::unique_ptr<Format>> AllFormats() {
  std::vector<std::unique_ptr<Format>> formats;
  formats.push_back(MakeSmdebugFormat());
  formats.push_back(MakeTensorBoardFormat());
  formats.push_back(MakePatternFormat());
  formats.push_back(MakeSmiCsvFormat());
  formats.push_back(MakeSmiDmonFormat());
  formats.push_back(MakeSmiTableFormat());
  formats.push_back(MakeDcgmTextFormat());
  formats.push_back(MakeConsoleFormat());
  return formats;
}

}  // namespace trainrules
