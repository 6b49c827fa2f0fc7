#include "model/evaluator.hpp"

namespace gpu_sweep {

template class BasicEvaluator<double>;

Tensor evaluate_constant(const Graph& graph, NodeId id) {
  return {graph[id].shape, Evaluator(graph, {id}).elements(id)};
}

}  // namespace gpu_sweep
