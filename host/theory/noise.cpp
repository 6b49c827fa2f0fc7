#include "theory/noise.hpp"

#include <cmath>
#include <limits>
#include <map>

namespace gpu_sweep::theory {
namespace {

/// Products of orthonormal Hermite polynomials in the AR(1) draws. Each is an eigenfunction of the
/// move from one step to the next, with the product of the correlations as its eigenvalue.
class HermiteBasis {
 public:
  HermiteBasis(const std::vector<Draw>& draws, int degree) {
    for (Index draw = 0; draw < std::ssize(draws); ++draw) {
      if (draws[draw].correlation == 0) continue;
      const Index earlier = size();
      for (Index base = 0; base < earlier; ++base) {
        Index previous = base, before = base;
        for (int power = 1; terms_[base].degree + power <= degree; ++power) {
          terms_.push_back({draw, previous, before, power, terms_[base].degree + power,
                            terms_[previous].correlation * draws[draw].correlation});
          before = std::exchange(previous, size() - 1);
        }
      }
    }
  }

  Index size() const { return std::ssize(terms_); }
  double correlation(Index term) const { return terms_[term].correlation; }

  /// A row for each row of draws.
  Matrix operator()(const Matrix& draws) const {
    Matrix values = Matrix::Ones(draws.rows(), size());
    for (Index n = 1; n < size(); ++n) {
      const Term& term = terms_[n];
      values.col(n) = (draws.col(term.draw).cwiseProduct(values.col(term.previous)) -
                       std::sqrt(term.power - 1) * values.col(term.before)) /
                      std::sqrt(term.power);
    }
    return values;
  }

 private:
  /// `previous` and `before` have one and two powers less of `draw`.
  struct Term {
    Index draw = 0, previous = 0, before = 0;
    int power = 0, degree = 0;
    double correlation = 1;
  };
  std::vector<Term> terms_{1};
};

/// v, the sum over j >= 1 of the mean of e(s_-j) given the present data, as a series in the Hermite
/// basis for each state of the chain.
class Memory {
 public:
  Memory(const Integrand& integrand, const DataRule& rule)
      : chain_(integrand.has_chain_memory() ? &*integrand.model.chain : nullptr),
        by_next_state_(chain_ != nullptr && integrand.model.drift_varies_with(varies::kNextState)),
        dim_(integrand.dim),
        basis_(integrand.draws, rule.hermite_degree),
        series_(Matrix::Zero(dim_ * basis_.size(), chain_ ? Index(chain_->states()) : 1)) {}

  /// Adds to E[e H_n; state], by the state that follows if the drift reads it.
  void gather(const Block& block, const Matrix& weighted_drift) {
    const Matrix hermite = block.weights.asDiagonal() * basis_(block.draws);
    block.for_each_run(
        [this](const Cell& cell) { return by_next_state_ ? cell.next_state : state(cell); },
        [&](Index first, Index count, Index s) {
          if (basis_.size() == 1 && count == 1) {
            series_.col(s) += hermite(first, 0) * weighted_drift.row(first).transpose();
          } else {
            of_state(s) += weighted_drift.middleRows(first, count).transpose() *
                           hermite.middleRows(first, count);
          }
        });
  }

  /// From what was gathered, which must not yet be summed.
  std::optional<std::vector<Noise::Mode>> modes(double batch) const {
    if (chain_ != nullptr && (chain_->transition || by_next_state_ || basis_.size() > 1)) return {};
    if (chain_ != nullptr) {
      Matrix covariance = Matrix::Zero(dim_, dim_);
      for (Index s = 0; s < series_.cols(); ++s) {
        if (chain_->stationary[s] == 0) continue;
        covariance.noalias() += series_.col(s) / chain_->stationary[s] * series_.col(s).transpose();
      }
      return {{{chain_->stay, covariance / batch}}};
    }
    std::map<double, Matrix> by_correlation;
    for (Index n = 1; n < basis_.size(); ++n) {
      const Vector term = series_.middleRows(n * dim_, dim_);
      by_correlation.try_emplace(basis_.correlation(n), Matrix::Zero(dim_, dim_)).first->second +=
          term * term.transpose() / batch;
    }
    std::vector<Noise::Mode> all;
    for (const auto& [correlation, covariance] : by_correlation) {
      all.push_back({correlation, covariance});
    }
    return all;
  }

  void sum_lags() {
    for (Index n = 0; n < basis_.size(); ++n) {
      const double discount = basis_.correlation(n);
      auto term = series_.middleRows(n * dim_, dim_);
      if (chain_ == nullptr) {
        term *= n == 0 ? 0 : discount / (1 - discount);
        continue;
      }
      // A long table goes a coordinate at a time, to keep copies small.
      const Index rows = chain_->transition ? dim_ : 1;
      for (Index row = 0; row < dim_; row += rows) {
        Tensor measures = matrix_tensor(term.middleRows(row, rows));
        if (!by_next_state_) measures = advance(*chain_, measures);
        term.middleRows(row, rows) =
            discount * to_matrix(sum_over_lags(*chain_, measures, discount));
      }
    }
    for (Index s = 0; chain_ != nullptr && s < series_.cols(); ++s) {
      series_.col(s) *= std::isnormal(chain_->stationary[s]) ? 1 / chain_->stationary[s] : 0;
    }
  }

  /// v, a row for each lane.
  Matrix operator()(const Block& block) {
    const Matrix hermite = basis_(block.draws);
    Matrix rows(hermite.rows(), dim_);
    block.for_each_run([this](const Cell& cell) { return state(cell); },
                       [&](Index first, Index count, Index s) {
                         if (basis_.size() == 1) {
                           rows.middleRows(first, count).rowwise() = series_.col(s).transpose();
                         } else {
                           rows.middleRows(first, count) =
                               hermite.middleRows(first, count) * of_state(s).transpose();
                         }
                       });
    return rows;
  }

 private:
  std::uint32_t state(const Cell& cell) const { return chain_ != nullptr ? cell.state : 0; }
  Eigen::Map<Matrix> of_state(Index s) { return {series_.col(s).data(), dim_, basis_.size()}; }

  const DataChain* chain_;
  bool by_next_state_;
  Index dim_;
  HermiteBasis basis_;
  Matrix series_;
};

/// The covariance of one sample's drift at x.
Matrix drift_covariance(const Integrand& integrand, const DataRule& rule, const Vector& x,
                        Memory* memory = nullptr) {
  Pass pass(integrand, {integrand.weighted, integrand.model.drift}, rule.size());
  Matrix second = Matrix::Zero(x.size(), x.size());
  Vector mean = Vector::Zero(x.size());
  pass.over(rule, x, [&](const Block& block) {
    const Matrix weighted = pass.read(integrand.weighted);
    const Matrix counted = block.weights.asDiagonal() * weighted;
    second += counted.transpose() * pass.read(integrand.model.drift);
    mean += counted.colwise().sum();
    if (memory != nullptr) memory->gather(block, weighted);
  });
  return plus_transpose(second) / 2 - mean * mean.transpose();
}

/// E[A v] where jumps leave only the mean with a derivative: the divergence of E[g v'].
Vector feedback_across_jumps(const Integrand& integrand, const DataRule& rule, const Vector& root,
                             Memory& memory) {
  MeanDrift mean(integrand, rule);
  Pass pass(integrand, {integrand.weighted}, rule.size());
  Vector feedback = Vector::Zero(root.size());
  for (Index k = 0; k < root.size(); ++k) {
    const auto column = [&](const Vector& x) {
      Vector sum = Vector::Zero(x.size());
      pass.over(rule, x, [&](const Block& block) {
        sum += pass.read(integrand.weighted).transpose() *
               block.weights.cwiseProduct(memory(block).col(k));
      });
      return sum;
    };
    feedback += mean.difference(column, root, Vector::Unit(root.size(), k));
  }
  return feedback;
}

void add_lags(Noise& noise, const Integrand& integrand, const DataRule& rule, const Vector& root,
              Memory& memory) {
  const auto batch = double(integrand.model.batch);
  noise.modes = memory.modes(batch);
  memory.sum_lags();
  Pass pass(integrand, {integrand.weighted, integrand.slope}, rule.size());
  pass.over(rule, root, [&](const Block& block) {
    const Matrix past = memory(block);
    pass.set_rows(integrand.direction, past);
    noise.lagged += pass.read(integrand.weighted).transpose() * (block.weights.asDiagonal() * past);
    noise.feedback += pass.read(integrand.slope).transpose() * block.weights;
  });
  if (integrand.switches.moving_jump) {
    noise.feedback = feedback_across_jumps(integrand, rule, root, memory);
  }
  noise.lagged = plus_transpose(noise.lagged) / batch;
  noise.feedback /= batch;
}

/// The size of the drift when one draw is far out in its tails.
double size_at_extreme(const Integrand& integrand, const DataRule& rule, const Vector& x,
                       Index draw, double distance) {
  Cubature extreme = sobol_cubature(integrand.laws(), 8, 0);
  auto values = extreme.nodes.col(draw);
  values = distance * values.cwiseSign();
  if (integrand.draws[draw].law.law == Law::exponential) values.setConstant(distance);
  const DataRule points(rule.cells.thinned(64), extreme);
  Pass pass(integrand, {integrand.weighted}, points.size());
  double size = 0;
  pass.over(points, x, [&](const Block&) { size += pass.read(integrand.weighted).lpNorm<1>(); });
  return size;
}

}  // namespace

Noise noise_at(const Integrand& integrand, const DataRule& products, const Vector& root) {
  const Model& model = integrand.model;
  const Matrix zero = Matrix::Zero(root.size(), root.size());
  const Matrix additive = model.noise ? to_matrix(model.noise->covariance) : zero;
  Noise noise{zero, zero, zero.col(0), std::vector<Noise::Mode>{}, additive.isZero(0)};
  if (model.drift_varies_with(varies::kData)) {
    std::optional<Memory> memory;
    if (integrand.has_memory()) memory.emplace(integrand, products);
    noise.instant = drift_covariance(integrand, products, root, memory ? &*memory : nullptr);
    if (memory) add_lags(noise, integrand, products, root, *memory);
    if (noise.vanishes) {
      DataRule few = products;
      few.cells = products.cells.thinned(1024);
      const Vector nearby = root + 1e-3 * (1 + root.norm()) * generic_direction(root.size());
      noise.vanishes =
          noise.instant.trace() <= 1e-18 * drift_covariance(integrand, few, nearby).trace();
    }
  }
  noise.instant = noise.instant / double(model.batch) + additive;
  return noise;
}

double drift_tail_index(const Integrand& integrand, const DataRule& rule, const Vector& x) {
  double index = std::numeric_limits<double>::infinity();
  for (Index draw = 0; draw < std::ssize(integrand.draws); ++draw) {
    const UnitLaw law = integrand.draws[draw].law;
    // Against the log of the draw for a power tail, and against the draw for an exponential one.
    const auto growth = [&](double far, double farther, double span) {
      const double size = size_at_extreme(integrand, rule, x, draw, farther);
      const double rate = std::log(size / size_at_extreme(integrand, rule, x, draw, far)) / span;
      return std::isinf(size) ? size : std::round(100 * rate) / 100;
    };
    if (law.law == Law::student_t) {
      const double power = growth(1e20, 1e30, std::log(1e10));
      if (power > 0) index = std::min(index, law.df / power);
    } else if (!integrand.degree && (law.law == Law::exponential || law.law == Law::laplace)) {
      const double rate = growth(100, 200, 100);
      if (rate > 0.1) index = std::min(index, (law.law == Law::laplace ? std::sqrt(2) : 1) / rate);
    }
  }
  return index;
}

}  // namespace gpu_sweep::theory
