#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpu_sweep/spec.hpp"
#include "gpu_sweep/tensor.hpp"

/// Reading specs. Every function throws InputError for bad input.
namespace gpu_sweep {

/// The layers of a spec, each of which may be empty. Later ones win, key by key.
struct SpecLayers {
  /// TOML; or, if its name ends in .json, the same layout in JSON, or a result.json to repeat.
  std::optional<std::filesystem::path> file;
  /// JSON objects. Their keys are a spec's own ("model", "params"), or flags with underscores
  /// ("objective", "burn_in"). Nulls are skipped, and data files are relative to the working
  /// folder.
  std::vector<std::string> json;
  /// What {"array": KEY} stands for in the JSON.
  std::map<std::string, Tensor> arrays;
  /// Names from spec_flags() with their values as typed: {"burn-in", "1e3"}, {"set", "b=1,2"}.
  std::vector<std::pair<std::string, std::string>> flags;
};

Spec load_spec(const SpecLayers& layers);
Spec load_spec(const std::filesystem::path& file);

/// A spec from TOML text, whose data files are relative to `folder`.
Spec parse_spec(std::string_view toml, const std::filesystem::path& folder = {});

/// A shorthand for one key of a spec.
struct SpecFlag {
  enum class Syntax {
    text,     ///< Taken as it is.
    numbers,  ///< A number or expression, a list of them, or a range FROM:TO:COUNT.
  };
  std::string_view name;
  /// A key that ends in a dot is a table. Its flag takes NAME=VALUE, and may be repeated.
  std::string_view key;
  Syntax syntax;
  std::string_view placeholder, help;

  bool takes_name() const { return key.ends_with('.'); }
};

const std::vector<SpecFlag>& spec_flags();

}  // namespace gpu_sweep
