#include "theory/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "theory/expansion.hpp"
#include "theory/leading_term.hpp"
#include "theory/limit_sde.hpp"
#include "theory/spread.hpp"

namespace gpu_sweep::theory {
namespace {

bool is_bounded_by_projection(const Model& model) {
  const Vector far = 1e30 * generic_direction(Index(model.dim));
  return project(model, far).norm() < 1e20 && project(model, -far).norm() < 1e20;
}

/// The power of the distance that the drift grows by on its weaker side, from 0 to 1.
double order_far_out(MeanDrift& drift, const Vector& root) {
  double order = 1;
  for (const double sign : {-1.0, 1.0}) {
    const Vector far = sign * 1e12 * (1 + root.norm()) * generic_direction(root.size());
    const double decades = std::log10(drift.value(10 * far).norm() / drift.value(far).norm());
    if (decades < order) order = std::round(100 * std::max(0.0, decades)) / 100;
  }
  return order;
}

/// Beyond this, a quadrature is too rough for its moments to be called exact.
constexpr double kExactEnough = 1e-7;
/// And beyond this, for any prediction.
constexpr double kHopeless = 0.5;
constexpr Index kMostDimToCheckTangent = 32;

}  // namespace

Analysis::Analysis(const Model& model)
    : integrand_(model),
      rules_(choose_rules(integrand_)),
      drift_(integrand_, rules_.best.means),
      rough_(integrand_, rules_.rough) {
  Theory& theory = prediction_.theory;
  theory.method = rules_.method;
  const std::optional<Roots> roots = find_roots(drift_, rough_);
  root_ = roots ? roots->used : to_vector(model.root_guess);
  tail_index_ = find_tail_index();
  finite_moments_ = int(std::clamp(std::ceil(tail_index_) - 1, 0.0, 4.0));
  if (!roots && !rough_.value(root_).allFinite()) {
    withhold(fmt::format("no root was found: the mean drift is not finite at {}",
                         describe_point(root_)));
    return;
  }
  if (!roots) {
    withhold(fmt::format(
        "no root of the mean drift was found from {}: there may be none (as in logistic regression "
        "on separable data), or root_guess may need to be nearer",
        describe_point(root_)));
    return;
  }
  theory.root = vector_tensor(root_);
  theory.root_error = roots->error;
  theory.notes = roots->notes;
  for (const Vector& other : roots->others) theory.other_roots.push_back(vector_tensor(other));
  rough_shortfall_ = drift_.value(root_) - rough_.value(root_);
  data_relaxation_ = data_relaxation_steps(integrand_);
  analyse_root(*roots);
}

double Analysis::find_tail_index() {
  if (is_bounded_by_projection(model())) return INFINITY;
  const Vector nearby = root_ + 0.1 * generic_direction(root_.size());
  double index = drift_tail_index(integrand_, rules_.rough, nearby);
  const std::optional<Source>& noise = model().noise;
  if (noise && noise->law == Law::student_t) index = std::min(index, noise->df);
  if (std::isinf(index) || model().projection) return index;
  // A pull that grows more slowly than the distance takes longer to undo a larger jump.
  return index - (1 - order_far_out(rough_, root_));
}

Field Analysis::mean_step(double alpha) {
  Field drift = drift_field(rough_);
  drift.value = [this](const Vector& x) -> Vector { return rough_.value(x) + rough_shortfall_; };
  return projected_field(drift, model(), alpha);
}

void Analysis::withhold(const std::string& reason) {
  prediction_.theory.reason = reason;
  prediction_.theory.bias_reason = reason;
}

std::optional<std::string> Analysis::fault_of_noise() const {
  if (!prediction_.theory.noise_covariance) return "the noise at the root has no finite variance";
  if (noiseless_) {
    return "there is no noise at the root, so chains converge to it and no scaling gives a limit "
           "law";
  }
  if (noise_.long_run().trace() < 1e-10 * noise_.instant.trace()) {
    return "the noise at the root cancels over time, so X - root is of order alpha and its law "
           "depends on the data chain";
  }
  return std::nullopt;
}

void Analysis::analyse_root(const Roots& roots) {
  Theory& theory = prediction_.theory;
  noise_ = noise_at(integrand_, rules_.best.products, root_);
  noiseless_ = noise_vanishes(integrand_, rules_.best.products, root_, noise_);
  root_tail_index_ = drift_tail_index(integrand_, rules_.rough, root_);
  if (noise_.long_run().allFinite() && root_tail_index_ > 2) {
    theory.noise_covariance = matrix_tensor(noise_.long_run());
  }
  if (roots.constrained) {
    return withhold(
        "the projection is active at the root, where it changes both the scaling and "
        "the limit law");
  }
  const Linearisation linear = linearise(drift_, rough_, root_);
  const double blur = drift_.is_staircase() ? drift_.blur() : 0;
  if (linear.jacobian) {
    theory.jacobian = matrix_tensor(*linear.jacobian);
    const Spectrum spectrum(*linear.jacobian);
    if (linear.regular && spectrum.is_hurwitz() && !(blur > 0 && noiseless_))
      return analyse_regular(linear, spectrum);
    repelling_ = spectrum.is_repelling() && (linear.regular || integrand_.affine) && blur == 0;
    if (repelling_) {
      return withhold(fmt::format(
          "the root is unstable: J is not Hurwitz, with an eigenvalue of real part {:.3g}",
          spectrum.abscissa()));
    }
  }
  if (blur > 0) {
    theory.jacobian.reset();
    theory.root_error += blur;
    return withhold(
        "the drift jumps near the root too rarely for the quadrature to show its slope");
  }
  if (linear.regular) {
    return withhold(
        "J is not Hurwitz: beside its largest eigenvalue, another has no real part (if the "
        "features differ widely in scale, standardize them)");
  }
  if (integrand_.affine) {
    return withhold(
        "J is singular, so it is not Hurwitz and the root is one of a continuum, along "
        "which chains keep their start or wander");
  }
  analyse_degenerate();
}

void Analysis::analyse_regular(const Linearisation& linear, const Spectrum& spectrum) {
  Theory& theory = prediction_.theory;
  const Matrix& jacobian = linear.jacobian.value();
  theory.hurwitz = true;
  prediction_.spectrum = std::make_shared<const Spectrum>(spectrum);
  if (theory.noise_covariance) {
    recursion_.emplace(integrand_, rules_, root_, jacobian, spectrum, noise_, finite_moments_,
                       data_relaxation_);
    theory.largest_stable_alpha = recursion_->largest_stable_stepsize();
    theory.stability_basis = recursion_->stability_basis();
  }
  if (const auto fault = fault_of_noise()) return withhold(*fault);

  const bool with_bias = !linear.on_kink;
  const Expansion expansion = expand(drift_, root_, jacobian, spectrum, noise_, with_bias);
  const QuadratureErrors errors = quadrature_errors(integrand_, rules_, root_, jacobian, expansion,
                                                    with_bias, root_tail_index_);
  theory.root_error += errors.root;
  theory.relative_error = errors.relative;
  if (errors.relative > kHopeless) {
    return withhold(
        "the expectations over the data do not settle as the quadrature is refined; they may not "
        "exist");
  }
  theory.bias_error = errors.bias;
  theory.averaged_covariance = matrix_tensor(expansion.averaged_covariance);
  theory.limit_sde = describe_linear_sde(jacobian, noise_.long_run());
  theory.scaling_exponent = vector_tensor(Vector::Constant(root_.size(), 0.5));
  std::vector<Index> all(root_.size());
  std::iota(all.begin(), all.end(), 0);
  set_limit_law({GibbsLaw::gaussian(all, expansion.covariance)});
  if (with_bias && expansion.bias().allFinite()) {
    theory.bias = {vector_tensor(expansion.nonlinear), vector_tensor(expansion.markov),
                   vector_tensor(expansion.compound), vector_tensor(expansion.bias())};
  } else {
    theory.bias_reason =
        "the root lies on a kink of the drift, which has no second derivative there";
  }
}

void Analysis::analyse_degenerate() {
  Theory& theory = prediction_.theory;
  const Matrix noise = noise_.long_run();
  const auto found = find_limit_blocks(drift_, root_, noise);
  if (const auto* reason = std::get_if<std::string>(&found)) return withhold(*reason);
  if (const auto fault = fault_of_noise()) return withhold(*fault);

  std::vector<LimitDrift> drifts;
  std::vector<GibbsLaw> laws;
  Vector exponents(root_.size());
  for (const LimitBlock& block : std::get<std::vector<LimitBlock>>(found)) {
    const Matrix own_noise = noise(block.coordinates, block.coordinates);
    if (!(own_noise.trace() > 0)) {
      return withhold(
          fmt::format("no noise reaches x[{}], so it has no scaling", block.coordinates[0]));
    }
    exponents(block.coordinates).setConstant(block.exponent());
    theory.root_error = std::max(theory.root_error, block.root_error);
    drifts.emplace_back(drift_, root_, block);
    if (auto law = GibbsLaw::stationary(drifts.back(), own_noise)) laws.push_back(std::move(*law));
  }
  theory.scaling_exponent = vector_tensor(exponents);
  theory.limit_sde = describe_sde(drifts, noise);
  theory.bias_reason =
      (exponents.array() == 0.5).all()
          ? "the root lies on a kink, where the bias is of order sqrt(alpha)"
          : "the root is degenerate, so the bias has no expansion in powers of alpha";
  if (laws.size() == drifts.size()) return set_limit_law(std::move(laws));
  theory.reason =
      "the limit is the stationary law of the limit SDE, for which no closed form is known";
  prediction_.limit_model = limit_sde_model(model(), root_, drifts, noise);
}

void Analysis::set_limit_law(std::vector<GibbsLaw> laws) {
  Theory& theory = prediction_.theory;
  laws_ = std::move(laws);
  Matrix covariance = Matrix::Zero(root_.size(), root_.size());
  Vector kurtosis(root_.size());
  for (const GibbsLaw& law : laws_) {
    covariance(law.coordinates(), law.coordinates()) = law.covariance();
    kurtosis(law.coordinates()) = law.kurtosis();
    theory.relative_error += law.error();
  }
  theory.limit_law =
      std::ranges::all_of(laws_, &GibbsLaw::is_gaussian) ? LimitLaw::gaussian : LimitLaw::gibbs;
  theory.covariance = matrix_tensor(covariance);
  theory.kurtosis = vector_tensor(kurtosis);
  if (!kurtosis.allFinite()) return;
  theory.density.resize(root_.size());
  for (const GibbsLaw& law : laws_) {
    auto coordinate = law.coordinates().begin();
    for (LimitDensity& marginal : law.marginals())
      theory.density[*coordinate++] = std::move(marginal);
  }
}

/// The spectral gap of a reversible diffusion is at most G / (2 variance) in any direction, and for
/// these laws it is not far below.
void Analysis::add_gibbs_scales(Step& step) const {
  const Theory& theory = prediction_.theory;
  const double alpha = step.theory.alpha;
  const Vector scale =
      (to_vector(theory.scaling_exponent.value().data).array() * std::log(alpha)).exp();
  step.covariance = congruence(scale.asDiagonal(), to_matrix(theory.covariance.value()));
  double slowest = 0;
  for (const GibbsLaw& law : laws_) {
    const std::vector<Index>& own = law.coordinates();
    const Matrix whitening = pseudo_inverse(covariance_factor(noise_.long_run()(own, own)));
    const double widest =
        symmetric_eigen(congruence(whitening, law.covariance())).values.maxCoeff();
    const double time = 2 * widest * (law.degree() < 2 ? 2 : 1.1);
    slowest = std::max(slowest, time / step.theory.time_step.value()[own[0]]);
  }
  step.theory.relaxation_steps = slowest;
}

Analysis::Step Analysis::at(double alpha) {
  const Theory& theory = prediction_.theory;
  Step step{{.alpha = alpha, .finite_moments = finite_moments_}};
  if (repelling_) {
    step.theory.stable = false;
    if (integrand_.affine && !model().projection) step.theory.finite_moments = 0;
  }
  if (!theory.root || !theory.noise_covariance || repelling_) return step;
  if (recursion_) {
    LinearRecursion::Step linear = recursion_->at(alpha);
    step = {std::move(linear.theory), std::move(linear.covariance)};
    if (theory.relative_error > kExactEnough) step.theory.exact.reset();
  }
  if (theory.scaling_exponent) {
    const Eigen::ArrayXd exponents = to_vector(theory.scaling_exponent->data);
    step.theory.time_step = vector_tensor(((2 - 2 * exponents) * std::log(alpha)).exp());
  }
  // Over the distances that the noise covers, the tangent may be far from the drift.
  const bool tangent_in_doubt = recursion_ && step.theory.stable != false && !integrand_.affine &&
                                !noiseless_ && root_.size() <= kMostDimToCheckTangent;
  const std::optional<Matrix> linear = step.covariance;
  if (!recursion_ && !laws_.empty()) add_gibbs_scales(step);
  if (recursion_ ? tangent_in_doubt : !step.covariance || bends_within(*step.covariance, alpha)) {
    if (auto spread = secant_spread(mean_step(alpha), root_, noise_, alpha, linear)) {
      step.covariance = std::move(spread->covariance);
      // Heavy tails relax more slowly: the exponential ones of a jump or a boundary, four times.
      step.theory.relaxation_steps = (theory.scaling_exponent ? 2 : 4) * spread->relaxation_steps;
    }
  }
  if (auto& steps = step.theory.relaxation_steps) steps = std::max(*steps, data_relaxation_);
  return step;
}

bool Analysis::bends_within(const Matrix& covariance, double alpha) {
  if (integrand_.affine) return false;
  const Theory& theory = prediction_.theory;
  const Field field = mean_step(alpha);
  LeadingTerm leading{field, root_, to_vector(theory.scaling_exponent.value().data)};
  // A tangent, unlike a higher order, stands above rounding very near the root.
  if (theory.hurwitz) leading.nearer = 1e-3;
  const Matrix axes = covariance_factor(covariance);
  const bool few = root_.size() <= kMostDimToCheckTangent;
  return !leading.holds_at(few ? axes : Matrix(axes.rowwise().sum()), 0.5);
}

bool Analysis::meets_projection_within(const Matrix& covariance) const {
  if (!model().projection) return false;
  const Matrix axes = covariance_factor(covariance);
  for (Index k = 0; k < 2 * axes.cols(); ++k) {
    const Vector step = (k % 2 == 0 ? 3 : -3) * axes.col(k / 2), point = root_ + step;
    if ((project(model(), point) - point).norm() > 1e-3 * step.norm()) return true;
  }
  return false;
}

bool Analysis::is_far_from_limit(const Step& step) {
  const Theory& theory = prediction_.theory;
  if (!theory.scaling_exponent || !step.covariance) return false;
  const double alpha = step.theory.alpha;
  const double fastest_rate = std::max(1 / step.theory.relaxation_steps.value_or(INFINITY),
                                       2 * alpha / theory.largest_stable_alpha.value_or(INFINITY));
  // In the limit, the iterate hardly moves while the data forget their past.
  return fastest_rate * data_relaxation_ > 0.25 || meets_projection_within(*step.covariance) ||
         bends_within(*step.covariance, alpha);
}

}  // namespace gpu_sweep::theory
