#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu_sweep/spec.hpp"
#include "spec/document.hpp"
#include "spec/names.hpp"

namespace gpu_sweep {

/// One value of a document. Reading it as what it is not throws an InputError that gives its place.
class Field {
 public:
  explicit Field(const Document& document);

  const nlohmann::json& json() const { return *value_; }
  /// Its whole key, such as "model.let.z", and the last part of that.
  const std::string& key() const { return key_; }
  const std::string& name() const { return name_; }
  const Document::Source& source() const { return source_; }
  const std::string& place() const { return source_.place; }
  [[noreturn]] void refuse(const std::string& cause) const;
  /// Refuses with "expected ..., not ...".
  [[noreturn]] void expected(const std::string& what) const;

  /// Requires a table that has no other keys.
  void allow_keys(const std::vector<std::string>& known) const;
  std::optional<Field> find(std::string_view name) const;
  Field at(std::string_view name) const;
  std::vector<Field> entries() const;
  /// The items of a list; any other value is its own only item.
  std::vector<Field> items() const;

  bool is_word(std::string_view word) const;
  /// Whether it is text such as "0.8", which counts as the number.
  bool is_quoted_number() const;
  /// Whether it is {"array": KEY}.
  bool is_array_reference() const;

  std::string text() const;
  bool boolean() const;
  double number() const;
  std::uint64_t whole(std::uint64_t least, std::uint64_t most) const;
  /// `value` is one of this field's numbers.
  std::uint64_t as_whole(double value, std::uint64_t least, std::uint64_t most) const;
  Formula formula() const;
  /// A number or evenly nested lists of them, all finite.
  Tensor tensor(std::size_t most_rank) const;
  /// A number, vector or matrix. If any entry is an expression, so is the whole.
  Quantity quantity() const;

  std::size_t choice(const std::vector<std::string>& words) const;
  template <class Enum>
  Enum choice() const {
    const auto words = spellings(Enum{});
    return static_cast<Enum>(choice({words.begin(), words.end()}));
  }

 private:
  Field child(const nlohmann::json& value, const std::string& name, bool in_list) const;
  void require_table() const;
  const Tensor& referenced_array() const;
  Shape leading_shape() const;
  void append_numbers(Tensor& tensor, std::size_t axis) const;
  std::string as_expression() const;

  const Document* document_;
  const nlohmann::json* value_;
  std::string key_, name_;
  Document::Source source_;
};

}  // namespace gpu_sweep
