#pragma once

#include <string>
#include <string_view>

#include "model/sample.h"

namespace trainrules {

// The rows of `rules query`, each formatted by itself so that they can be streamed.
class ValueTable {
 public:
  enum class Format { kTable, kCsv, kJsonLines };

  ValueTable(Format format, bool is_condition) : format_(format), is_condition_(is_condition) {}

  std::string Header() const;
  std::string Row(std::string_view run, const Sample& sample, double value) const;

 private:
  Format format_;
  bool is_condition_;
};

}  // namespace trainrules
