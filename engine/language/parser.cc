#include "engine/language/parser.h"

#include <algorithm>
#include <array>

#include "engine/language/lexer.h"

namespace trainrules {
namespace {

enum Precedence { kNone, kOr, kAnd, kNot, kComparison, kSum, kProduct, kSign, kPower };

Precedence PrecedenceOf(std::string_view op) {
  constexpr auto kOperators =
      std::to_array<std::pair<std::string_view, Precedence>>({{"or", kOr},
                                                              {"and", kAnd},
                                                              {"<", kComparison},
                                                              {"<=", kComparison},
                                                              {">", kComparison},
                                                              {">=", kComparison},
                                                              {"==", kComparison},
                                                              {"!=", kComparison},
                                                              {"in", kComparison},
                                                              {"not", kComparison},
                                                              {"matches", kComparison},
                                                              {"+", kSum},
                                                              {"-", kSum},
                                                              {"*", kProduct},
                                                              {"/", kProduct},
                                                              {"%", kProduct},
                                                              {"**", kPower}});
  for (const auto& [name, precedence] : kOperators) {
    if (name == op) return precedence;
  }
  return kNone;
}

class Parser {
 public:
  Parser(const SourceText& source, size_t begin, size_t end)
      : origin_(source.origin), tokens_(Tokenize(source, begin, end)) {}

  Syntax ParseAll() {
    Syntax syntax = ParseExpression(kOr);
    if (Peek().kind != Token::Kind::kEnd) FailExpecting("an operator");
    return syntax;
  }

 private:
  static constexpr int kDeepest = 64;

  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& Take() { return tokens_[next_++]; }
  bool Sees(std::string_view text, size_t ahead = 0) const {
    return Peek(ahead).kind != Token::Kind::kText && Peek(ahead).text == text;
  }
  bool Accept(std::string_view text) {
    if (!Sees(text)) return false;
    ++next_;
    return true;
  }

  [[noreturn]] void FailExpecting(const std::string& what) const {
    const Token& found = Peek();
    std::string hint;
    if (Sees("=")) hint = "write '==' to compare";
    if (Sees("AND") || Sees("OR") || Sees("NOT")) hint = "write it in lower case";
    throw LanguageError(origin_, found.offset,
                        "expected " + what +
                            (found.kind == Token::Kind::kEnd ? ", but the expression ends"
                                                             : ", not '" + found.text + "'"),
                        hint);
  }

  const Token& TakeWord(const std::string& what) {
    if (Peek().kind != Token::Kind::kWord) FailExpecting(what);
    return Take();
  }

  // A node for `token` that reaches to the last token taken.
  template <typename... Children>
  Syntax Make(Syntax::Kind kind, const Token& token, Children... children) const {
    Syntax syntax{kind,    token.text,   token.number, {},
                  origin_, token.offset, token.offset, tokens_[next_ - 1].end};
    (syntax.children.push_back(std::move(children)), ...);
    if (!syntax.children.empty()) syntax.begin = std::min(syntax.begin, syntax.children[0].begin);
    return syntax;
  }

  Syntax ParseExpression(int weakest) {
    if (++depth_ > kDeepest) {
      throw LanguageError(origin_, Peek().offset, "the expression is nested over 64 deep");
    }
    Syntax left = ParseOperand();
    for (bool compared = false; Peek().kind != Token::Kind::kText;) {
      const Precedence precedence = PrecedenceOf(Peek().text);
      if (precedence < weakest) break;
      if (compared && precedence == kComparison) {
        throw LanguageError(origin_, Peek().offset, "comparisons cannot be chained",
                            "write 'a < x and x < b'");
      }
      compared = precedence == kComparison;
      Token op = Take();
      if (op.text == "not") {
        if (!Accept("in")) FailExpecting("'in'");
        op.text = "not in";
      }
      Syntax right = ParseExpression(precedence == kPower ? kSign : precedence + 1);
      left = Make(Syntax::Kind::kBinary, op, std::move(left), std::move(right));
    }
    --depth_;
    return left;
  }

  Syntax ParseOperand() {
    if (Sees("not") || Sees("-")) {
      const Token& op = Take();
      Syntax operand = ParseExpression(op.text == "not" ? kNot : kSign);
      return Make(Syntax::Kind::kUnary, op, std::move(operand));
    }
    Syntax operand = ParsePrimary();
    for (const std::string_view unit : {"points", "steps", "seconds"}) {
      if (!Sees(unit) && !Sees(unit.substr(0, unit.size() - 1))) continue;
      Token token = Take();
      token.text = unit;
      return Make(Syntax::Kind::kUnit, token, std::move(operand));
    }
    return operand;
  }

  Syntax ParsePrimary() {
    const Token& token = Peek();
    if (token.kind == Token::Kind::kNumber) return Make(Syntax::Kind::kNumber, Take());
    if (token.kind == Token::Kind::kDuration) return Make(Syntax::Kind::kDuration, Take());
    if (token.kind == Token::Kind::kText) return Make(Syntax::Kind::kText, Take());
    if (Accept("(")) {
      Syntax inner = ParseExpression(kOr);
      if (!Accept(")")) FailExpecting("')'");
      inner.begin = token.offset;
      inner.end = tokens_[next_ - 1].end;
      return inner;
    }
    if (Accept("[")) return ParseItems(Syntax::Kind::kList, token, "]");
    if (token.kind != Token::Kind::kWord || IsKeyword(token.text)) FailExpecting("a value");

    Take();
    if (Accept("(")) return ParseItems(Syntax::Kind::kCall, token, ")");
    Syntax name = Make(Syntax::Kind::kName, token);
    if (!Accept(".")) return name;
    return Make(Syntax::Kind::kMember, TakeWord("a statistic"), std::move(name));
  }

  Syntax ParseItems(Syntax::Kind kind, const Token& opener, const std::string& closer) {
    std::vector<Syntax> items;
    while (!Accept(closer)) {
      items.push_back(kind == Syntax::Kind::kCall ? ParseArgument() : ParseExpression(kOr));
      if (!Accept(",") && !Sees(closer)) FailExpecting("',' or '" + closer + "'");
    }
    Syntax syntax = Make(kind, opener);
    syntax.children = std::move(items);
    return syntax;
  }

  Syntax ParseArgument() {
    const Token& token = Peek();
    const bool is_named = token.kind == Token::Kind::kWord && Sees("=", 1);
    if (is_named || (Sees("first") && !Sees("(", 1))) {
      next_ += is_named ? 2 : 1;
      Syntax value = ParseExpression(kOr);
      return Make(is_named ? Syntax::Kind::kNamedArgument : Syntax::Kind::kFirst, token,
                  std::move(value));
    }
    Syntax value = ParseExpression(kOr);
    if (!Accept("across")) return value;
    return Make(Syntax::Kind::kAcross, TakeWord("a scope such as layers or workers"),
                std::move(value));
  }

  size_t origin_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

Syntax Parse(const SourceText& source, size_t begin, size_t end) {
  return Parser(source, begin, end).ParseAll();
}

bool IsKeyword(std::string_view word) {
  constexpr auto kKeywords =
      std::to_array<std::string_view>({"and", "or", "not", "in", "matches", "across"});
  return std::ranges::find(kKeywords, word) != kKeywords.end();
}

}  // namespace trainrules
