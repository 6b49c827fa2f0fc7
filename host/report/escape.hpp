#pragma once

#include <string>
#include <string_view>

/// Users' text stays text, wherever it goes.
namespace gpu_sweep::report {

/// With every control character but the newline turned into a space.
std::string printable(std::string_view text);

std::string html_escaped(std::string_view text);

/// Quoted where needed, and behind an apostrophe if a spreadsheet would take it for a formula.
std::string csv_field(std::string_view text);

/// A gnuplot string on one line, in which nothing is substituted or run.
std::string gnuplot_string(std::string_view text);

}  // namespace gpu_sweep::report
