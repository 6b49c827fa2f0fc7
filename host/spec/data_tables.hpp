#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "gpu_sweep/spec.hpp"
#include "spec/csv.hpp"
#include "spec/field.hpp"

namespace gpu_sweep {

enum class DataFiles { load, leave_closed };

/// Whether the field names its numbers, as { file = ... } or "data.csv", instead of holding them.
bool names_table(const Field& field);

std::string_view bytes_of(const Tensor& tensor);
/// What DataOrigin::fingerprint holds.
std::size_t table_fingerprint(const Tensor& tensor);

/// Loads the tables that one spec names, reading each file once, and remembers their origins.
class DataTables {
 public:
  explicit DataTables(DataFiles files) : files_(files) {}

  Tensor load(const Field& field, TableKind kind);
  const std::map<std::string, DataOrigin>& origins() const { return origins_; }

 private:
  struct File {
    std::string text, hash;
  };

  Tensor load_file(const Field& field, TableKind kind, nlohmann::json& reference);
  const File& open(const std::filesystem::path& path, const Field& field);

  DataFiles files_;
  std::map<std::filesystem::path, File> opened_;
  std::map<std::string, DataOrigin> origins_;
};

}  // namespace gpu_sweep
