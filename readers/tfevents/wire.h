#pragma once

#include <protozero/pbf_reader.hpp>
#include <stdexcept>
#include <string_view>

namespace trainrules::tfevents {

// A record that is framed correctly but whose content makes no sense.
class MalformedRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline protozero::pbf_reader Message(std::string_view bytes) {
  return {bytes.data(), bytes.size()};
}

inline std::string_view TakeBytes(protozero::pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

}  // namespace trainrules::tfevents
