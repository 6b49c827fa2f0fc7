#include "spec/csv.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzer.hpp"

/// The first byte chooses the request, and the rest is the file.
void gpu_sweep::try_input(std::string_view input) {
  if (input.empty()) return;
  const auto choice = static_cast<unsigned char>(input[0]);
  CsvRequest request;
  if (choice % 4 == 1) request.kind = TableKind::transition;
  if (choice % 4 == 2) request.names = {"a", "b c"};
  if (choice % 4 == 3) request.positions = {1};
  if ((choice & 4) != 0) request.header = (choice & 8) != 0;
  if ((choice & 64) != 0) request.decimal = ',';
  if ((choice & 128) != 0) request.delimiter = ',';

  const Tensor table = read_csv(input.substr(1), request, "fuzz.csv");
  require(table.size() > 0 && table.size() == element_count(table.shape));
  require(
      std::all_of(table.data.begin(), table.data.end(), [](double x) { return std::isfinite(x); }));
}
