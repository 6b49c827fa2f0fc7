#include "report/summary.hpp"

#include <algorithm>
#include <functional>

#include "report/names.hpp"
#include "report/queries.hpp"

namespace gpu_sweep::report {
namespace {

void drop_empty_columns(Section& section) {
  for (std::size_t column = section.columns.size(); column-- > 0;) {
    const auto has_cell = [&](const Row& row) { return row.size() > 1 && !row[column].empty(); };
    if (std::any_of(section.rows.begin(), section.rows.end(), has_cell)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    section.columns.erase(section.columns.begin() + offset);
    for (Row& row : section.rows) {
      if (row.size() > 1) row.erase(row.begin() + offset);
    }
  }
}

/// Every case's sections, with those of one heading joined and each case's rows under its label.
std::vector<Section> over_cases(const Result& result,
                                const std::function<std::vector<Section>(const Result&)>& part) {
  std::vector<Section> joined;
  for (const Result* each : cases_of(result)) {
    for (const Section& section : part(*each)) {
      if (section.rows.empty()) continue;
      auto home = std::find_if(joined.begin(), joined.end(), [&](const Section& other) {
        return other.heading == section.heading && other.columns == section.columns;
      });
      if (home == joined.end()) home = joined.insert(home, {section.heading, section.columns, {}});
      if (!each->params.empty()) home->rows.push_back({"With " + case_label(*each) + ":"});
      home->rows.insert(home->rows.end(), section.rows.begin(), section.rows.end());
    }
  }
  for (Section& section : joined) drop_empty_columns(section);
  return joined;
}

/// The lines that all cases share come once, and the rest under each case's label.
Section shared_lines(const std::string& heading, const Result& result,
                     std::vector<std::string> Result::*lines) {
  Section section{heading};
  const auto add_once = [&](const std::string& line) {
    if (std::count(section.rows.begin(), section.rows.end(), Row{line}) == 0) {
      section.rows.push_back({line});
    }
  };
  for (const std::string& line : result.*lines) add_once(line);
  for (const Result& each : result.cases) {
    for (const std::string& line : each.*lines) {
      const bool shared =
          std::all_of(result.cases.begin(), result.cases.end(), [&](const Result& other) {
            return std::count((other.*lines).begin(), (other.*lines).end(), line) > 0;
          });
      add_once(shared ? line : "With " + case_label(each) + ": " + line);
    }
  }
  return section;
}

std::vector<Section> verdict_sections(const Result& result) {
  Section section{"Verdicts"};
  for (const Verdict& verdict : result.verdicts) {
    std::string claim = verdict.claim;
    std::replace(claim.begin(), claim.end(), '_', ' ');
    section.rows.push_back({claim, std::string(spelling(verdict.outcome)), verdict.evidence});
  }
  return {section};
}

Section provenance_section(const Result& result) {
  Section section{"To repeat this"};
  section.state("command", result.provenance.command);
  section.state("seed", std::to_string(result.spec.sweep.seed));
  section.state("version", result.provenance.version);
  section.state("compiler", result.provenance.compiler);
  section.state("hardware", result.provenance.hardware);
  section.state("spec", "result.json holds it, with every default filled in");
  return section;
}

}  // namespace

Summary summarise(const Result& result) {
  Summary summary{.model = {shared_lines("Model", result, &Result::model),
                            shared_lines("Notes", result, &Result::notes)},
                  .theory = over_cases(result, theory_sections),
                  .measurements = over_cases(result, measurement_sections),
                  .verdicts = over_cases(result, verdict_sections),
                  .details = over_cases(result, detail_sections),
                  .provenance = {provenance_section(result)}};
  std::erase_if(summary.model, [](const Section& section) { return section.rows.empty(); });
  return summary;
}

}  // namespace gpu_sweep::report
