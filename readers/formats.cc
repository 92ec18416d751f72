#include "readers/checkpoints/checkpoint_format.h"
#include "readers/console/console_format.h"
#include "readers/cupti/log_format.h"
#include "readers/format.h"
#include "readers/gpu/dcgm_text.h"
#include "readers/gpu/smi_csv.h"
#include "readers/gpu/smi_dmon.h"
#include "readers/gpu/smi_table.h"
#include "readers/json/lines_format.h"
#include "readers/json/list_format.h"
#include "readers/json/trainer_state_format.h"
#include "readers/kineto/kineto_format.h"
#include "readers/mlflow/file_store.h"
#include "readers/mlflow/sqlite_store.h"
#include "readers/prometheus/feed_format.h"
#include "readers/python/stats_format.h"
#include "readers/readings/readings_format.h"
#include "readers/smdebug/trial_format.h"
#include "readers/smprofiler/system_format.h"
#include "readers/smprofiler/timeline_format.h"
#include "readers/tables/csv_format.h"
#include "readers/tf_profile/capture_format.h"
#include "readers/tfdbg/dump_format.h"
#include "readers/tfevents/event_format.h"
#include "readers/tfevents/hook_format.h"
#include "readers/tfprof/tfprof_format.h"
#include "readers/wandb/run_format.h"

namespace trainrules {

std::vector<std::unique_ptr<Format>> AllFormats() {
  std::vector<std::unique_ptr<Format>> formats;
  formats.push_back(MakePrometheusFormat());
  formats.push_back(MakeSmdebugFormat());
  formats.push_back(MakeMlflowFileStoreFormat());
  formats.push_back(MakeTfdbgFormat());
  formats.push_back(MakeHookFormat());
  formats.push_back(MakeTensorBoardFormat());
  formats.push_back(MakeMlflowSqliteFormat());
  formats.push_back(MakeWandbFormat());
  formats.push_back(MakeTensorFlowProfileFormat());
  formats.push_back(MakeCuptiFormat());
  formats.push_back(MakeKinetoFormat());
  formats.push_back(MakeTfprofFormat());
  formats.push_back(MakeSageMakerSystemFormat());
  formats.push_back(MakeTimelineFormat());
  formats.push_back(MakeCProfileFormat());
  formats.push_back(MakePyinstrumentFormat());
  formats.push_back(MakeCheckpointFormat());
  formats.push_back(MakeReadingsFormat());
  formats.push_back(MakePatternFormat());
  formats.push_back(MakeSmiCsvFormat());
  formats.push_back(MakeSmiDmonFormat());
  formats.push_back(MakeSmiTableFormat());
  formats.push_back(MakeDcgmTextFormat());
  formats.push_back(MakeTrainerStateFormat());
  formats.push_back(MakeJsonListFormat());
  formats.push_back(MakeJsonLinesFormat());
  formats.push_back(MakeCsvFormat());
  formats.push_back(MakeConsoleFormat());
  return formats;
}

}  // namespace trainrules
