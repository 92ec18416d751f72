#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/language/term.h"

namespace trainrules {

// Resolves names, checks types and adds expressions to a program. All members throw LanguageError.
class Compiler {
 public:
  explicit Compiler(Program& program) : program_(program) {}

  // Gives a name to an expression, which is compiled on first use, so order does not matter.
  // It hides a statistic of that name: new statistics then never break a rule.
  // With `takes_blame`, an error in a use of the name is shown at the expression.
  void Define(const SourceText& name, Syntax expression, bool takes_blame = false);
  // Gives a name to the caller's column of this number.
  void DefineInput(const std::string& name, int number);
  // Makes `name.value` and the like refer to the next join.
  void DefineJoin(const SourceText& name, bool same_step);
  // Compiles every definition, used or not, so that none hides an error.
  void CheckDefinitions();

  Operand Compile(const Syntax& syntax);

  Program& program() { return program_; }

 private:
  struct Definition {
    Syntax syntax;
    std::optional<Term> term;
    bool in_progress = false;
    bool takes_blame = false;
  };

  void CheckNewName(const SourceText& name) const;
  Term CompileTerm(const Syntax& syntax);
  Term CompileName(const Syntax& syntax);
  Term CompileMember(const Syntax& syntax);
  Term CompileJoinedItem(const Syntax& syntax, ItemField field, int join);
  Term CompileUnit(const Syntax& syntax);
  Term CompileArguments(const Syntax& syntax);
  Term Resolve(Definition& definition, const Syntax& use);
  std::optional<Term> Field(std::string_view name);

  Program& program_;
  std::map<std::string, Definition> definitions_;
  std::vector<std::string> joins_;
  std::vector<bool> same_step_;  // By join.
  int depth_ = 0;
};

}  // namespace trainrules
