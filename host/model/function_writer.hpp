#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/graph.hpp"
#include "model/kernel_numbers.hpp"

namespace gpu_sweep {

/// Writes a graph as C++ statements over a kernel's lane type. No text of the user's goes into
/// them.
class FunctionWriter {
 public:
  /// How the function sees an input: as entries of an array from an offset on, or as an integer.
  struct Input {
    std::string name;
    std::size_t offset = 0;
    enum class Kind { array, scalar, integer } kind = Kind::array;
  };

  FunctionWriter(const Graph& graph, std::map<NodeId, Input> inputs, KernelNumbers& numbers)
      : graph_(graph), inputs_(std::move(inputs)), numbers_(numbers) {}

  /// The body of a function that sets targets[k] to outputs[k]. A target may also be an input.
  std::string write(const std::vector<NodeId>& outputs, const std::vector<std::string>& targets);

  /// Whether anything written so far calls the maths library.
  bool calls_library() const { return calls_library_; }

 private:
  /// Part of a constant array, picked by indices that differ by lane.
  struct TableView {
    NodeId table = 0;
    std::size_t rows = 1;
  };

  void write_node(NodeId id);
  void write_view(NodeId id);
  void define(NodeId id, const std::string& entry);
  void declare(NodeId id);
  std::string structural_entry(const Node& node);
  std::string elementwise_entry(const Node& node, const std::string& index);
  std::string power_entry(const Node& node, const std::string& index);
  std::string entry(NodeId id, const std::string& index);
  std::string constant_entry(NodeId id, const std::string& index);
  std::string view_entry(NodeId id, const std::string& index);
  std::string entry_function(NodeId id, const std::string& index = "k");
  std::string as_index(NodeId position, std::size_t count);

  const Graph& graph_;
  std::map<NodeId, Input> inputs_;
  KernelNumbers& numbers_;
  bool calls_library_ = false;
  std::map<NodeId, std::string> constants_;
  std::map<std::pair<NodeId, std::size_t>, std::size_t> tables_;

  // Of the function being written.
  std::string body_;
  std::map<NodeId, TableView> views_;
  std::set<NodeId> stored_, fused_, read_whole_;
  std::size_t stored_entries_ = 0;
};

}  // namespace gpu_sweep
