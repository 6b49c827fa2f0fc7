#include "report/escape.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace gpu_sweep::report {
namespace {

std::string with_replacements(std::string_view text,
                              std::initializer_list<std::pair<char, std::string_view>> table) {
  std::string replaced;
  for (const char character : text) {
    const auto* found = std::find_if(table.begin(), table.end(),
                                     [&](const auto& pair) { return pair.first == character; });
    replaced += found == table.end() ? std::string_view(&character, 1) : found->second;
  }
  return replaced;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string cleaned(text);
  const auto is_control = [](unsigned char byte) {
    return (byte < ' ' && byte != '\n') || byte == 0x7f;
  };
  std::replace_if(cleaned.begin(), cleaned.end(), is_control, ' ');
  return cleaned;
}

std::string html_escaped(std::string_view text) {
  return with_replacements(
      printable(text),
      {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}});
}

std::string csv_field(std::string_view text) {
  std::string field = printable(text);
  const std::size_t start = field.find_first_not_of(" \n");
  if (start != std::string::npos && start == field.find_first_of("=+-@")) field.insert(0, "'");
  if (field.find_first_of(",;\"\n") == std::string::npos) return field;
  return '"' + with_replacements(field, {{'"', "\"\""}}) + '"';
}

std::string gnuplot_string(std::string_view text) {
  // gnuplot reads octal escapes after it has looked for backticks and macros.
  return '"' +
         with_replacements(
             printable(text),
             {{'"', "\\\""}, {'\\', "\\134"}, {'`', "\\140"}, {'@', "\\100"}, {'\n', " "}}) +
         '"';
}

}  // namespace gpu_sweep::report
