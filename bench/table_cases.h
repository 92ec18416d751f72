#pragma once

#include "bench/cases.h"

namespace trainrules::bench {

// The same log as CSV and as JSON Lines.
Case CsvCase();
Case JsonLinesCase();

}  // namespace trainrules::bench
