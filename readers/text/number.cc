#include "readers/text/number.h"

#include <fast_float/fast_float.h>

#include "model/unknown.h"

namespace trainrules {

// Most of the time of reading a table goes here. Unlike std::from_chars, this can be inlined whole,
// and gives a value past a double's range.
[[gnu::flatten]] const char* ParseNumberAt(const char* at, const char* end, double& number) {
  double parsed = 0;
  const auto result = fast_float::from_chars(at, end, parsed);
  if (result.ec == std::errc::invalid_argument) return nullptr;
  number = FromData(parsed);
  return result.ptr;
}

double PlainNumber(std::string_view text) {
  const char* const end = text.data() + text.size();
  double number = kUnknown;
  return ParseNumberAt(text.data(), end, number) == end ? number : kUnknown;
}

size_t NumberWrapperLength(std::string_view text) {
  for (const std::string_view opening :
       {"tensor(", "tf.Tensor(", "np.float16(", "np.float32(", "np.float64(", "array(", "Array("}) {
    if (text.starts_with(opening)) return opening.size();
  }
  return 0;
}

}  // namespace trainrules
