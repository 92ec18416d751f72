#include "engine/language/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/text.h"

namespace trainrules {
namespace {

bool IsWordCharacter(char c) { return IsLetter(c) || IsDigit(c) || c == '_'; }

class Lexer {
 public:
  Lexer(const SourceText& source, size_t begin, size_t end)
      : origin_(source.origin), text_(std::string_view(source.text).substr(0, end)), at_(begin) {}

  Token Next() {
    while (at_ < text_.size() && IsSpace(text_[at_])) ++at_;
    Token token{.offset = at_};
    if (at_ < text_.size()) {
      const char c = text_[at_];
      if (IsDigit(c) || (c == '.' && at_ + 1 < text_.size() && IsDigit(text_[at_ + 1]))) {
        ReadNumber(token);
      } else if (IsWordCharacter(c)) {
        token.kind = Token::Kind::kWord;
        token.text = TakeWord();
      } else if (c == '"' || c == '\'') {
        ReadText(token);
      } else {
        ReadSymbol(token);
      }
    }
    token.end = at_;
    return token;
  }

 private:
  std::string TakeWord() {
    const size_t start = at_;
    while (at_ < text_.size() && IsWordCharacter(text_[at_])) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  void ReadNumber(Token& token) {
    constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>(
        {{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
    const auto result =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), token.number);
    if (result.ec != std::errc()) throw LanguageError(origin_, at_, "the number is out of range");
    at_ = static_cast<size_t>(result.ptr - text_.data());
    const size_t unit_offset = at_;
    const std::string unit = TakeWord();
    token.kind = Token::Kind::kNumber;
    token.text = text_.substr(token.offset, at_ - token.offset);
    if (unit.empty()) return;
    for (const auto& [name, seconds] : kUnits) {
      if (name != unit) continue;
      token.kind = Token::Kind::kDuration;
      token.number *= seconds;
      return;
    }
    throw LanguageError(origin_, unit_offset, "unknown unit '" + unit + "'",
                        "write 100, 200 steps, 500ms, 30s, 10m or 2h");
  }

  void ReadText(Token& token) {
    const size_t close = text_.find(text_[at_], at_ + 1);
    if (close == std::string_view::npos) {
      throw LanguageError(origin_, at_, "this quote is not closed");
    }
    token.kind = Token::Kind::kText;
    token.text = text_.substr(at_ + 1, close - at_ - 1);
    at_ = close + 1;
  }

  void ReadSymbol(Token& token) {
    constexpr auto kSymbols =
        std::to_array<std::string_view>({"<=", ">=", "==", "!=", "**", "<", ">", "+", "-", "*", "/",
                                         "%", "(", ")", "[", "]", ",", ".", "="});
    const std::string_view rest = text_.substr(at_);
    for (const std::string_view symbol : kSymbols) {
      if (!rest.starts_with(symbol)) continue;
      token.kind = Token::Kind::kSymbol;
      token.text = symbol;
      at_ += symbol.size();
      return;
    }
    constexpr auto kHabits =
        std::to_array<std::pair<char, std::string_view>>({{'&', "write 'and'"},
                                                          {'|', "write 'or'"},
                                                          {'!', "write 'not'"},
                                                          {'^', "write '**' for a power"},
                                                          {'?', "write if(condition, a, b)"}});
    const auto* habit =
        std::ranges::find(kHabits, rest[0], &std::pair<char, std::string_view>::first);
    const std::string character(rest.substr(0, std::max<size_t>(1, Utf8SequenceLength(rest))));
    throw LanguageError(origin_, at_, "unexpected '" + character + "'",
                        habit == kHabits.end() ? "" : std::string(habit->second));
  }

  size_t origin_;
  std::string_view text_;
  size_t at_;
};

}  // namespace

std::vector<Token> Tokenize(const SourceText& source, size_t begin, size_t end) {
  constexpr size_t kMostTokens = 2000;
  Lexer lexer(source, begin, end);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.Next());
    if (tokens.size() > kMostTokens) {
      throw LanguageError(source.origin, tokens.back().offset,
                          "the expression has over 2,000 words and symbols");
    }
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

}  // namespace trainrules
