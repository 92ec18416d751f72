#include "readers/wandb/items.h"

#include <simdjson.h>

#include <algorithm>

#include "model/text.h"
#include "model/unknown.h"
#include "readers/text/number.h"
#include "readers/tfevents/wire.h"

namespace trainrules::wandb {
namespace {

using protozero::pbf_wire_type;
using protozero::tag_and_type;
using tfevents::TakeBytes;

constexpr uint32_t kKey = tag_and_type(1, pbf_wire_type::length_delimited);
constexpr uint32_t kNestedKey = tag_and_type(2, pbf_wire_type::length_delimited);
constexpr uint32_t kValueJson = tag_and_type(16, pbf_wire_type::length_delimited);
// Typed values, which newer versions can write beside the JSON text or in place of it.
constexpr uint32_t kInteger = tag_and_type(5, pbf_wire_type::varint);
constexpr uint32_t kNumber = tag_and_type(6, pbf_wire_type::fixed64);
constexpr uint32_t kText = tag_and_type(7, pbf_wire_type::length_delimited);
constexpr uint32_t kJson = tag_and_type(8, pbf_wire_type::length_delimited);

// Takes NaN and the infinities too, bare or in quotes.
std::optional<double> ParseNumber(std::string_view json) {
  if (json == R"("NaN")" || json == R"("Infinity")" || json == R"("-Infinity")") {
    json = json.substr(1, json.size() - 2);
  }
  const double number = PlainNumber(json);
  return IsKnown(number) ? std::optional(number) : std::nullopt;
}

bool IsOtherJson(std::string_view json) {
  return json.empty() || json.starts_with('"') || json.starts_with('[') || json == "null" ||
         json == "true" || json == "false";
}

}  // namespace

void Items::Add(std::string_view message) {
  name_.clear();
  key_offset_ = 0;
  std::string_view key;
  std::string_view json;
  std::optional<std::string_view> text;
  std::optional<double> number;
  for (auto reader = tfevents::Message(message); reader.next();) {
    switch (reader.tag_and_type()) {
      case kKey:
        key = TakeBytes(reader);
        break;
      case kNestedKey:
        Descend(TakeBytes(reader));
        break;
      case kValueJson:
      case kJson:
        json = Trim(TakeBytes(reader));
        break;
      case kInteger:
        number = static_cast<double>(reader.get_sint64());
        break;
      case kNumber:
        number = FromData(reader.get_double());
        break;
      case kText:
        text = TakeBytes(reader);
        break;
      default:
        reader.skip();
    }
  }
  if (name_.empty()) Descend(key);
  if (number) {
    Append().number = number;
  } else if (text) {
    AddJson('"' + std::string(*text) + '"');
  } else if (json.starts_with('{')) {
    AddObject(json);
  } else {
    AddJson(json);
  }
}

void Items::AddObject(std::string_view json) {
  thread_local simdjson::ondemand::parser parser;
  const simdjson::padded_string padded(json);
  const size_t name_length = name_.size();
  try {
    simdjson::ondemand::document document = parser.iterate(padded);
    AddMembers<simdjson::ondemand::object>(document.get_object(), 1);
  } catch (const simdjson::simdjson_error&) {
    throw MalformedRecord("the value of '" + name_.substr(0, name_length) + "' is not JSON");
  }
}

template <typename Object>
void Items::AddMembers(Object object, size_t depth) {
  if (depth > kDeepestNesting) throw MalformedRecord("its values are nested over 64 deep");
  const size_t name_length = name_.size();
  for (simdjson::ondemand::field member : object) {
    name_.resize(name_length);
    Descend(member.unescaped_key());
    // The parser's own test of the type refuses NaN.
    simdjson::ondemand::value value = member.value();
    const std::string_view token = Trim(value.raw_json_token());
    if (token.starts_with('{')) {
      AddMembers<Object>(value.get_object(), depth + 1);
    } else if (token.starts_with('[')) {
      simdjson::ondemand::array list = value.get_array();
      const std::string_view raw = list.raw_json();
      AddJson(raw.substr(0, raw.rfind(']') + 1));
    } else {
      AddJson(token);
    }
  }
}

void Items::AddJson(std::string_view json) {
  Item& item = Append();
  item.number = ParseNumber(json);
  if (item.number) return;
  if (!IsOtherJson(json)) throw MalformedRecord("the value of '" + name_ + "' is not JSON");
  item.json = json;
}

void Items::Descend(std::string_view key) {
  if (name_.size() + key.size() > kLongestName) throw MalformedRecord("a key is over 4 KiB long");
  if (!name_.empty()) name_ += '.';
  key_offset_ = name_.size();
  name_ += key;
}

Item& Items::Append() {
  if (size_ == kMostItems) throw MalformedRecord("it has over 1,000,000 values");
  if (size_ == items_.size()) items_.emplace_back();
  Item& item = items_[size_++];
  item.name = name_;
  item.key_offset = key_offset_;
  item.json.clear();
  return item;
}

std::vector<double> ParseNumbers(std::string_view json) {
  if (!json.starts_with('[')) return {};
  std::vector<double> numbers;
  for (size_t start = 1; start < json.size();) {
    const size_t end = std::min(json.find(',', start), json.size() - 1);
    const std::optional<double> number = ParseNumber(Trim(json.substr(start, end - start)));
    if (!number) return {};
    numbers.push_back(*number);
    start = end + 1;
  }
  return numbers;
}

}  // namespace trainrules::wandb
