#include "engine/language/message.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/format.h"
#include "model/text.h"

namespace trainrules {
namespace {

// The first of `wanted` from `from` on that is not inside quotes.
size_t FindUnquoted(std::string_view text, std::string_view wanted, size_t from) {
  for (char quote = '\0'; from < text.size(); ++from) {
    const char c = text[from];
    if (quote != '\0') {
      if (c == quote) quote = '\0';
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (wanted.find(c) != std::string_view::npos) {
      return from;
    }
  }
  return std::string_view::npos;
}

// An optional "+", an optional precision of up to two digits, and one of e, f, g, d and %.
bool IsNumberFormat(std::string_view format) {
  if (format.starts_with('+')) format.remove_prefix(1);
  if (format == "d") return true;
  if (!format.empty() && std::string_view("efg%").find(format.back()) != std::string_view::npos) {
    format.remove_suffix(1);
  }
  return format.empty() || (format[0] == '.' && format.size() >= 2 && format.size() <= 3 &&
                            std::ranges::all_of(format.substr(1), IsDigit));
}

std::string FormatAs(double value, std::string format) {
  if (format.empty() || !IsFinite(value)) return FormatNumber(value);
  const bool percent = format.back() == '%';
  if (percent || format.back() == 'd') {
    format.pop_back();
    format += format.find('.') == std::string::npos ? ".0f" : "f";
  }
  return fmt::format(fmt::runtime("{:" + format + "}"), percent ? 100 * value : value) +
         (percent ? "%" : "");
}

}  // namespace

Message::Message(const SourceText& source, Compiler& compiler) {
  const std::string& text = source.text;
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    const bool is_brace = c == '{' || c == '}';
    const bool doubled = is_brace && at + 1 < text.size() && text[at + 1] == c;
    if (!is_brace || doubled) {
      tail_ += c;
      at += doubled ? 2 : 1;
      continue;
    }
    const size_t close = c == '{' ? FindUnquoted(text, "}", at) : std::string::npos;
    if (close == std::string::npos) {
      throw LanguageError(source.origin, at, fmt::format("this '{}' has no partner", c),
                          "for the brace itself, write it twice");
    }
    const size_t end = FindUnquoted(text, ":}", at);
    const Syntax syntax = Parse(source, at + 1, end);
    Part part{std::exchange(tail_, ""), compiler.Compile(syntax).Single().term};
    if (end != close) part.format = text.substr(end + 1, close - end - 1);
    if (part.term.type == Type::kList || part.term.type == Type::kComparison) {
      syntax.Fail(fmt::format("{} cannot be shown in a message", NameOf(part.term.type)));
    }
    if (!part.format.empty() && (part.term.type != Type::kNumber || !IsNumberFormat(part.format))) {
      throw LanguageError(
          source.origin, end + 1,
          fmt::format("'{}' is not a format for {}", part.format, NameOf(part.term.type)),
          "numbers take .3g, .2f, .1e, .0% or d");
    }
    parts_.push_back(std::move(part));
    at = close + 1;
  }
}

std::vector<NodeId> Message::Inputs() const {
  std::vector<NodeId> inputs;
  for (const Part& part : parts_) {
    if (part.term.node != kNoNode) inputs.push_back(part.term.node);
  }
  return inputs;
}

std::string Message::Render(const Program& program, const Sample& sample,
                            const std::function<double(NodeId)>& value_of) const {
  std::string message;
  for (const Part& part : parts_) {
    message += part.text;
    const Term& term = part.term;
    const double value = term.node == kNoNode ? kUnknown : value_of(term.node);
    if (term.type == Type::kAttribute && term.attribute == Attribute::kDType) {
      message += Describe(sample.tensor != nullptr ? sample.tensor->dtype : DType::kNone).name;
    } else if (term.type == Type::kAttribute) {
      message += AttributeOf(*sample.series, term.attribute);
    } else if (term.type == Type::kSpan) {
      message += Describe(term.span.For(sample));
    } else if (term.type == Type::kNumber || !IsKnown(value)) {
      message += FormatAs(value, part.format);
    } else if (term.type == Type::kText) {
      message += program.text(value);
    } else {
      message += value != 0 ? "true" : "false";
    }
  }
  return std::string(Trim(message + tail_));
}

}  // namespace trainrules
