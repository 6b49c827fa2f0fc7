#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpu_sweep/tensor.hpp"

namespace gpu_sweep {

/// A spec as one tree of values, whether it came from TOML, JSON, flags or all three.
struct Document {
  /// Where a value, and what is inside it, was written.
  struct Source {
    /// Opens any message about it: "td.toml:4: model.drift", or "--drift".
    std::string place;
    /// What the paths of data files are relative to.
    std::filesystem::path folder;
    /// Whether it was laid over the spec by a flag or a keyword.
    bool overlaid = false;
  };

  nlohmann::json root = nlohmann::json::object();
  /// By key, such as "model.drift[1]". The empty key is the file.
  std::map<std::string, Source> sources;
  /// What {"array": KEY} stands for.
  const std::map<std::string, Tensor>* arrays = nullptr;
};

/// No key of a spec lies deeper than this.
constexpr int kDocumentDepth = 8;

/// `name` is the file's, for messages.
Document document_from_toml(std::string_view text, const std::string& name,
                            const std::filesystem::path& folder);
Document document_from_json(std::string_view text, const std::string& name,
                            const std::filesystem::path& folder);
nlohmann::json parse_json_object(std::string_view text, const std::string& name);

/// Lay the two kinds of SpecLayers over a document.
void overlay_json(Document& document, std::string_view json);
void overlay_flags(Document& document,
                   const std::vector<std::pair<std::string, std::string>>& flags);

}  // namespace gpu_sweep
