#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// An MLflow tracking database in SQLite. Each of its runs is a run of its own.
std::unique_ptr<Format> MakeMlflowSqliteFormat();

}  // namespace trainrules
