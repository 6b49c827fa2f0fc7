#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "gpu_sweep/errors.hpp"
#include "gpu_sweep/report.hpp"
#include "report/fields.hpp"
#include "report/json.hpp"
#include "report/names.hpp"
#include "report/queries.hpp"
#include "spec/spec_json.hpp"

namespace gpu_sweep {
namespace report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

template <class T, template <class...> class Template>
constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIsA<Template<Arguments...>, Template> = true;

class Writer {
 public:
  template <class T>
  static Json encode(const T& value) {
    if constexpr (std::is_same_v<T, double>) {
      return std::isfinite(value) ? Json(value) : Json();
    } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return std::string(spelling(value));
    } else if constexpr (std::is_same_v<T, Tensor>) {
      return nested(value.shape, value.data);
    } else if constexpr (std::is_same_v<T, Spec>) {
      return spec_to_json(value);
    } else if constexpr (kIsA<T, std::optional>) {
      return value ? encode(*value) : Json();
    } else if constexpr (kIsA<T, std::vector>) {
      Json list = Json::array();
      for (const auto& item : value) list.push_back(encode(item));
      return list;
    } else if constexpr (kIsA<T, std::map>) {
      Json object = Json::object();
      for (const auto& [key, item] : value) object[key] = encode(item);
      return object;
    } else {
      Writer writer;
      fields(writer, value);
      Json object = Json::object();
      // An ordered object copies what it holds whenever it grows.
      object.get_ref<Json::object_t&>().reserve(writer.members_.size());
      for (auto& [key, item] : writer.members_) object[key] = std::move(item);
      return object;
    }
  }

  void format() { members_.emplace_back("format", kFormat); }

  /// What does not apply is left out.
  template <class T>
  void operator()(const char* key, const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      if (value.empty()) return;
    }
    Json json = encode(value);
    if (!json.empty() || std::is_same_v<T, double> || std::is_same_v<T, Tensor>) {
      members_.emplace_back(key, std::move(json));
    }
  }

 private:
  static Json nested(std::span<const std::size_t> shape, std::span<const double> data) {
    if (shape.empty()) return encode(data.front());
    Json list = Json::array();
    for (std::size_t i = 0; i < shape.front(); ++i) {
      const std::size_t stride = data.size() / shape.front();
      list.push_back(nested(shape.subspan(1), data.subspan(i * stride, stride)));
    }
    return list;
  }

  std::vector<std::pair<const char*, Json>> members_;
};

class Reader {
 public:
  Reader(const Json& json, std::string place) : json_(json), place_(std::move(place)) {}

  template <class T>
  void decode(T& value) const {
    if constexpr (std::is_same_v<T, double>) {
      expect(json_.is_number() || json_.is_null(), "a number");
      value = json_.is_null() ? kMissing : json_.get<double>();
    } else if constexpr (std::is_same_v<T, bool>) {
      expect(json_.is_boolean(), "true or false");
      value = json_.get<bool>();
    } else if constexpr (std::is_integral_v<T>) {
      expect(json_.is_number_unsigned(), "a count");
      value = json_.get<T>();
    } else if constexpr (std::is_same_v<T, std::string>) {
      expect(json_.is_string(), "text");
      value = json_.get<std::string>();
    } else if constexpr (std::is_enum_v<T>) {
      std::string name;
      decode(name);
      const auto names = spellings(value);
      const auto* found = std::find(names.begin(), names.end(), name);
      expect(found != names.end(), "a known name");
      value = static_cast<T>(found - names.begin());
    } else if constexpr (std::is_same_v<T, Tensor>) {
      value = tensor();
    } else if constexpr (std::is_same_v<T, Spec>) {
      value = stored_spec_from_json(json_, place_);
    } else if constexpr (kIsA<T, std::optional>) {
      if (!json_.is_null()) decode(value.emplace(typename T::value_type{}));
    } else if constexpr (kIsA<T, std::vector>) {
      expect(json_.is_array(), "a list");
      for (const Json& item : json_) {
        const Reader reader(item, fmt::format("{}[{}]", place_, value.size()));
        reader.decode(value.emplace_back());
      }
    } else if constexpr (kIsA<T, std::map>) {
      expect(json_.is_object(), "an object");
      for (const auto& item : json_.items()) (*this)(item.key(), value[item.key()]);
    } else {
      expect(json_.is_object(), "an object");
      fields(*this, value);
    }
  }

  void format() const {
    expect(json_.contains("format") && json_["format"].is_number_unsigned(), "a \"format\" number");
    const auto found = json_["format"].get<std::uint64_t>();
    if (found > kFormat) {
      throw InputError(fmt::format(
          "{} is a result of format {}, and this gpu-sweep reads up to format {}; upgrade it",
          place_, found, kFormat));
    }
    expect(json_.contains("spec"), "a \"spec\"");
  }

  /// A key that is absent leaves the default, so results saved before it existed still open.
  template <class T>
  void operator()(const std::string& key, T& value) const {
    const auto found = json_.find(key);
    if (found != json_.end()) Reader(*found, place_ + ": " + key).decode(value);
  }

 private:
  void expect(bool holds, const char* what) const {
    if (holds) return;
    throw InputError(
        fmt::format("{}: expected {}; this is not a result as gpu-sweep writes it", place_, what));
  }

  Tensor tensor() const {
    Tensor result{{}, {}};
    std::vector<const Json*> level{&json_};
    while (!level.empty() && level.front()->is_array()) {
      result.shape.push_back(level.front()->size());
      std::vector<const Json*> next;
      for (const Json* list : level) {
        expect(list->is_array() && list->size() == result.shape.back(), "lists of one length");
        for (const Json& item : *list) next.push_back(&item);
      }
      level = std::move(next);
    }
    for (const Json* item : level) {
      expect(item->is_number() || item->is_null(), "numbers");
      result.data.push_back(item->is_null() ? kMissing : item->get<double>());
    }
    return result;
  }

  const Json& json_;
  std::string place_;
};

std::string on_one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Indented, but with each array of numbers on one line.
void lay_out(const Json& json, const std::string& indent, std::string& text) {
  const bool has_lines = json.is_structured() && !json.empty() &&
                         (json.is_object() || json.front().is_object() || json.front().is_string());
  if (!has_lines) {
    text += on_one_line(json);
    return;
  }
  const std::string inner = indent + "  ";
  const char* separator = json.is_object() ? "{\n" : "[\n";
  for (auto item = json.begin(); item != json.end(); ++item) {
    text += std::exchange(separator, ",\n") + inner;
    if (json.is_object()) text += on_one_line(item.key()) + ": ";
    lay_out(*item, inner, text);
  }
  text += '\n' + indent + (json.is_object() ? '}' : ']');
}

}  // namespace

Result parse_result(const std::string& json, const std::string& name) {
  Result result;
  try {
    Reader(Json::parse(json), name).decode(result);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{} is damaged, or is not JSON: {}", name, error.what()));
  }
  return result;
}

}  // namespace report

std::string to_json(const Result& result) {
  std::string text;
  report::lay_out(report::Writer::encode(result), "", text);
  return text + '\n';
}

Result result_from_json(const std::string& json) {
  return report::parse_result(json, "result.json");
}

}  // namespace gpu_sweep
