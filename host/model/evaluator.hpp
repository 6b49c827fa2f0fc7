#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "model/elementwise.hpp"
#include "model/graph.hpp"

namespace gpu_sweep {

/// Plain evaluation of a graph: what theory uses, and what the back ends are held to. It takes
/// `lanes` sets of inputs at once, and recomputes only what depends on the kinds of input that
/// changed. Inputs start at zero. The graph must outlive it, and may grow meanwhile.
template <class T>
class BasicEvaluator {
 public:
  BasicEvaluator(const Graph& graph, const std::vector<NodeId>& outputs, std::size_t lanes = 1)
      : graph_(&graph), lanes_(lanes), order_(graph.reachable(outputs)), values_(graph.size()) {
    for (const NodeId id : order_) {
      const Node& node = graph[id];
      if (node.op == Op::table) {
        if constexpr (!kSharesTables) {
          values_[id].assign(node.table->data.begin(), node.table->data.end());
        }
        continue;
      }
      values_[id].assign(node.size() * width(node), T(node.value));
      if (node.varies == 0) compute(id);
    }
  }

  std::size_t lanes() const { return lanes_; }

  /// An input's numbers, to be written before the next run(): element e of lane l is at
  /// e * lanes() + l. Ask again for each change. An input that no output needs may still be set.
  std::span<T> input(NodeId id) {
    const Node& node = (*graph_)[id];
    changed_ |= node.varies;
    if (id >= values_.size()) values_.resize(id + 1);
    values_[id].resize(node.size() * lanes_);
    return values_[id];
  }

  /// Gives an input the same value in every lane.
  void set(NodeId id, std::span<const T> elements) {
    const std::span<T> target = input(id);
    for (std::size_t e = 0; e < elements.size(); ++e) {
      std::fill_n(&target[e * lanes_], lanes_, elements[e]);
    }
  }
  void set(NodeId id, const T& scalar) { set(id, std::span<const T>(&scalar, 1)); }

  void run() {
    for (const NodeId id : order_) {
      if (((*graph_)[id].varies & changed_) != 0) compute(id);
    }
    changed_ = 0;
  }

  /// A node's numbers. For a node that varies with no input, every lane reads the same one.
  struct View {
    const T* data;
    std::size_t element_stride, lane_stride;
    const T& operator()(std::size_t element, std::size_t lane = 0) const {
      return data[element * element_stride + lane * lane_stride];
    }
  };

  /// The value of an output, or of any node that the outputs need.
  View operator[](NodeId id) const {
    const Node& node = (*graph_)[id];
    const T* data = values_[id].data();
    if constexpr (kSharesTables) {
      if (node.op == Op::table) data = node.table->data.data();
    }
    return {data, node.size() == 1 ? 0 : width(node), node.varies == 0 ? 0U : 1U};
  }

  std::vector<T> elements(NodeId id, std::size_t lane = 0) const {
    const View view = (*this)[id];
    std::vector<T> copy((*graph_)[id].size());
    for (std::size_t e = 0; e < copy.size(); ++e) copy[e] = view(e, lane);
    return copy;
  }

 private:
  static constexpr bool kSharesTables = std::is_same_v<T, double>;

  std::size_t width(const Node& node) const { return node.varies == 0 ? 1 : lanes_; }

  void compute(NodeId id) {
    const Node& node = (*graph_)[id];
    if (node.operands.empty()) return;
    const std::size_t lanes = width(node);
    T* out = values_[id].data();
    const auto each = [&, size = node.size()](auto&& value) {
      for (std::size_t e = 0; e < size; ++e) {
        for (std::size_t l = 0; l < lanes; ++l) out[e * lanes + l] = value(e, l);
      }
    };
    const View a = (*this)[node.operands.front()];
    const View b = (*this)[node.operands[std::min<std::size_t>(1, node.operands.size() - 1)]];
    const View c = (*this)[node.operands.back()];
    const std::size_t operand_size = (*graph_)[node.operands.front()].size();
    switch (node.op) {
      case Op::index:
        return each([&, size = node.size()](std::size_t e, std::size_t l) {
          const bool inside = b(0, l) >= 0 && b(0, l) * size < operand_size;
          return inside ? a(static_cast<std::size_t>(b(0, l)) * size + e, l)
                        : std::numeric_limits<T>::quiet_NaN();
        });
      case Op::scatter:
        return each([&](std::size_t e, std::size_t l) {
          const std::size_t place = e / operand_size;
          return b(0, l) == place ? a(e % operand_size, l) : T(0);
        });
      case Op::stack:
        for (const NodeId part : node.operands) {
          const View view = (*this)[part];
          for (std::size_t i = 0; i < operand_size * lanes; ++i)
            *out++ = view(i / lanes, i % lanes);
        }
        return;
      case Op::transpose:
        return each([&](std::size_t e, std::size_t l) {
          return a(e % node.rows * node.columns + e / node.rows, l);
        });
      case Op::reshape: return each(a);
      case Op::sum:
        return each([&](std::size_t, std::size_t l) {
          T total = 0;
          for (std::size_t e = 0; e < operand_size; ++e) total += a(e, l);
          return total;
        });
      case Op::largest:
      case Op::argmax:
        return each([&](std::size_t, std::size_t l) {
          std::size_t best = 0;
          for (std::size_t e = 1; e < operand_size; ++e) best = a(best, l) < a(e, l) ? e : best;
          return node.op == Op::largest ? a(best, l) : T(best);
        });
      case Op::product: return multiply_matrices(node, a, b, lanes, out);
      default:
        return with_elementwise<T>(node.op, [&](auto function) {
          each([&](std::size_t e, std::size_t l) { return function(a(e, l), b(e, l), c(e, l)); });
        });
    }
  }

  static void multiply_matrices(const Node& node, const View& a, const View& b, std::size_t lanes,
                                T* out) {
    std::fill_n(out, node.rows * node.columns * lanes, T(0));
    for (std::size_t i = 0; i < node.rows; ++i) {
      for (std::size_t k = 0; k < node.inner; ++k) {
        for (std::size_t j = 0; j < node.columns; ++j) {
          T* target = out + (i * node.columns + j) * lanes;
          for (std::size_t l = 0; l < lanes; ++l) {
            target[l] += a(i * node.inner + k, l) * b(k * node.columns + j, l);
          }
        }
      }
    }
  }

  const Graph* graph_;
  std::size_t lanes_;
  std::vector<NodeId> order_;
  std::vector<std::vector<T>> values_;
  varies::Mask changed_ = std::numeric_limits<varies::Mask>::max();
};

extern template class BasicEvaluator<double>;
using Evaluator = BasicEvaluator<double>;

/// The value of a node that varies with no input.
Tensor evaluate_constant(const Graph& graph, NodeId id);

}  // namespace gpu_sweep
