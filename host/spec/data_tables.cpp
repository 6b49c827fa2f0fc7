#include "spec/data_tables.hpp"

#include <fmt/format.h>

#include <Eigen/Core>
#include <cmath>

#include "gpu_sweep/limits.hpp"
#include "spec/text.hpp"

namespace gpu_sweep {
namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<RowMajorMatrix> view_as_matrix(Tensor& table) {
  return {table.data.data(), static_cast<Eigen::Index>(table.shape[0]),
          static_cast<Eigen::Index>(table.shape[1])};
}

bool is_switched_on(const Field& table, std::string_view name) {
  const std::optional<Field> field = table.find(name);
  return field && field->boolean();
}

char one_character(const Field& field, std::string_view allowed, const std::string& described) {
  const std::string text = field.text();
  if (text.size() != 1 || allowed.find(text[0]) == std::string_view::npos)
    field.expected(described);
  return text[0];
}

void read_columns(const Field& table, CsvRequest& request) {
  const std::optional<Field> one = table.find("column"), many = table.find("columns");
  if (one && many) one->refuse("give column (a vector) or columns (a matrix), not both");
  if (one && one->json().is_array()) one->expected("one column; a list goes under columns");
  if (!one && !many) return;
  for (const Field& item : (one ? one : many)->items()) {
    if (item.json().is_string()) {
      request.names.push_back(item.text());
    } else {
      request.positions.push_back(item.whole(0, limits::kDataColumns - 1));
    }
    if (!request.names.empty() && !request.positions.empty()) {
      item.refuse("give columns all by name or all by number");
    }
  }
}

void read_csv_options(const Field& table, CsvRequest& request) {
  table.allow_keys({"file", "column", "columns", "standardize", "intercept", "header", "delimiter",
                    "decimal", "hash"});
  read_columns(table, request);
  if (const auto header = table.find("header")) {
    request.header = header->boolean();
    if (!header->boolean() && !request.names.empty()) {
      header->refuse("without a header, give columns by number, from 0");
    }
  }
  if (const auto delimiter = table.find("delimiter")) {
    request.delimiter = one_character(*delimiter, kDelimiters, R"(",", ";", "\t", "|" or " ")");
  }
  if (const auto decimal = table.find("decimal")) {
    request.decimal = one_character(*decimal, ".,", R"("." or ",")");
  }
}

/// Divides by the standard deviation of the rows themselves (n, not n - 1), as scikit-learn does.
void standardize_columns(Tensor& table, const CsvRequest& request, const Field& field) {
  Eigen::Map<RowMajorMatrix> matrix = view_as_matrix(table);
  const Eigen::RowVectorXd first = matrix.row(0);
  matrix.rowwise() -= first;  // Leaves a constant column exactly zero.
  const Eigen::RowVectorXd mean = matrix.colwise().mean();
  matrix.rowwise() -= mean;
  const Eigen::RowVectorXd spread = matrix.colwise().norm() / std::sqrt(matrix.rows());
  for (std::size_t j = 0; j < table.shape[1]; ++j) {
    const double value = spread(static_cast<Eigen::Index>(j));
    if (value > 0 && std::isfinite(value)) continue;
    field.refuse(fmt::format("column {} is {}, so it cannot be standardized; leave it out",
                             request.names.empty() ? std::to_string(j) : shown(request.names[j]),
                             value == 0 ? "constant" : "too large"));
  }
  matrix.array().rowwise() /= spread.array();
}

Tensor with_intercept(Tensor table) {
  Tensor wider = Tensor::filled({table.shape[0], table.shape[1] + 1}, 1);
  const Eigen::Map<RowMajorMatrix> matrix = view_as_matrix(table);
  view_as_matrix(wider).rightCols(matrix.cols()) = matrix;
  return wider;
}

}  // namespace

bool names_table(const Field& field) {
  if (field.json().is_object()) return !field.is_array_reference();
  if (!field.json().is_string()) return false;
  const std::string extension = folded(std::filesystem::path(field.text()).extension().string());
  return extension == "csv" || extension == "tsv" || extension == "txt";
}

std::string_view bytes_of(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.data.data()), tensor.size() * sizeof(double)};
}

std::size_t table_fingerprint(const Tensor& tensor) {
  return std::hash<std::string_view>()(bytes_of(tensor)) + tensor.rank();
}

Tensor DataTables::load(const Field& field, TableKind kind) {
  nlohmann::json reference = field.json();
  Tensor table = Tensor::vector({});
  if (files_ == DataFiles::load) {
    if (reference.contains("omitted")) {
      field.refuse("this array was too large to store in the result; pass it again");
    }
    table = load_file(field, kind, reference);
  }
  origins_[field.key()] = {reference.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                           table_fingerprint(table)};
  return table;
}

const DataTables::File& DataTables::open(const std::filesystem::path& path, const Field& field) {
  if (!opened_.contains(path)) {
    std::string text = read_text_file(path, limits::kFileBytes, field.place());
    std::string hash = checksum(text);
    opened_[path] = {std::move(text), std::move(hash)};
  }
  return opened_[path];
}

Tensor DataTables::load_file(const Field& field, TableKind kind, nlohmann::json& reference) {
  const bool has_options = field.json().is_object();
  CsvRequest request{.kind = kind};
  if (has_options) read_csv_options(field, request);
  const std::filesystem::path path =
      field.source().folder / (has_options ? field.at("file") : field).text();
  const File& file = open(path, field);
  if (const auto hash = has_options ? field.find("hash") : std::nullopt) {
    if (hash->text() != file.hash) {
      hash->refuse(
          fmt::format("'{}' has changed since this spec was stored; restore the file, or "
                      "drop the hash to use it as it is now",
                      path.string()));
    }
  }

  Tensor table = read_csv(file.text, request, fmt::format("{}: {}", field.place(), path.string()));
  if (has_options && is_switched_on(field, "standardize")) {
    standardize_columns(table, request, field);
  }
  if (has_options && is_switched_on(field, "intercept")) table = with_intercept(std::move(table));
  const bool one_line =
      table.shape[1] == 1 || (table.shape[0] == 1 && !reference.contains("intercept"));
  if (one_line && kind == TableKind::any && !reference.contains("columns")) {
    table.shape = {table.size()};
  }

  if (!has_options) reference = nlohmann::json::object();
  reference["file"] = std::filesystem::absolute(path).string();
  reference["hash"] = file.hash;
  return table;
}

}  // namespace gpu_sweep
