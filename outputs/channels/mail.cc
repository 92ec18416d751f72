#include "outputs/channels/mail.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "outputs/channels/bodies.h"

namespace trainrules {
namespace {

bool IsPlain(char c) { return c >= ' ' && c <= '~' && c != '='; }

std::string Escaped(char c) { return fmt::format("={:02X}", static_cast<uint8_t>(c)); }

// RFC 2045.
std::string QuotedPrintable(std::string_view text) {
  constexpr size_t kLongestLine = 75;
  std::string encoded;
  size_t column = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n') {
      encoded += "\r\n";
      column = 0;
      continue;
    }
    const bool is_last_space = c == ' ' && (i + 1 == text.size() || text[i + 1] == '\n');
    const std::string piece = IsPlain(c) && !is_last_space ? std::string(1, c) : Escaped(c);
    if (column + piece.size() > kLongestLine) {
      encoded += "=\r\n";
      column = 0;
    }
    encoded += piece;
    column += piece.size();
  }
  return encoded;
}

// RFC 2047, also for plain text that a mail program would take for an encoded word.
std::string HeaderText(std::string_view text) {
  constexpr size_t kLongestWord = 42;
  if (std::ranges::all_of(text, IsPlain)) return std::string(text);
  std::vector<std::string> words(1);
  while (!text.empty()) {
    if (words.back().size() > kLongestWord) words.emplace_back();
    const std::string_view character =
        text.substr(0, std::max<size_t>(Utf8SequenceLength(text), 1));
    for (const char c : character) {
      words.back() += IsLetter(c) || IsDigit(c) ? std::string(1, c) : Escaped(c);
    }
    text.remove_prefix(character.size());
  }
  return "=?UTF-8?Q?" + Join(words, "?=\r\n =?UTF-8?Q?") + "?=";
}

}  // namespace

std::string MailText(const OutputSpec& output, const Outgoing& message) {
  constexpr size_t kLongestSubject = 200;
  const Notice& notice = message.notice;
  const std::string& from = output.from.value;
  const auto message_id = [&](AlertChange::State state) {
    return fmt::format("<{}.{:.0f}.{}{}>", IncidentKey(notice), notice.raised_at, NameOf(state),
                       from.substr(from.find('@')));
  };
  std::vector<std::string> to;
  to.reserve(output.to.size());
  for (const Setting& address : output.to) to.push_back(address.value);

  std::vector<std::string> headers = {
      "Date: " + FormatUtc(WallClock(), "%a, %d %b %Y %H:%M:%S +0000"),
      "From: trainrules <" + from + ">",
      "To: " + Join(to, ",\r\n "),
      "Subject: " + HeaderText(Shortened(TitleOf(notice), kLongestSubject)),
      "Message-ID: " + message_id(notice.state),
      "Auto-Submitted: auto-generated",
      "MIME-Version: 1.0",
      "Content-Type: text/plain; charset=UTF-8",
      "Content-Transfer-Encoding: quoted-printable"};
  if (!notice.is_firing()) {
    headers.push_back("In-Reply-To: " + message_id(AlertChange::State::kFiring));
  }
  return Join(headers, "\r\n") + "\r\n\r\n" +
         QuotedPrintable(TitleOf(notice) + "\n" + DetailsOf(message));
}

}  // namespace trainrules
