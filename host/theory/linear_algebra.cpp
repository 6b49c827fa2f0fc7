#include "theory/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <cmath>
#include <complex>
#include <random>

namespace gpu_sweep::theory {
namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Reciprocals, with 1 for those that do not exist.
Vector safe_reciprocal(const Vector& scales) {
  return scales.unaryExpr([](double scale) { return scale > 0 ? 1 / scale : 1.0; });
}

/// Replaces A by D^-1 A D with rows and columns of like size, and returns D. Counting the diagonal
/// in both sizes makes it settle on triangular matrices too.
Vector balance(Matrix& a) {
  constexpr int kSweeps = 50;
  Vector scale = Vector::Ones(a.rows());
  bool changed = true;
  for (int sweep = 0; changed && sweep < kSweeps; ++sweep) {
    changed = false;
    for (Index i = 0; i < a.rows(); ++i) {
      const double ratio = a.row(i).norm() / a.col(i).norm();
      if (!std::isnormal(ratio) || (ratio < 4 && ratio > 0.25)) continue;
      const double factor = std::exp2(std::round(std::log2(ratio) / 2));
      a.col(i) *= factor;
      a.row(i) /= factor;
      scale[i] *= factor;
      changed = true;
    }
  }
  return scale;
}

}  // namespace

Tensor vector_tensor(const Vector& vector) {
  return Tensor::vector({vector.begin(), vector.end()});
}

Tensor matrix_tensor(const Matrix& matrix) {
  Tensor tensor = Tensor::filled({std::size_t(matrix.rows()), std::size_t(matrix.cols())}, 0);
  Eigen::Map<RowMajorMatrix>(tensor.data.data(), matrix.rows(), matrix.cols()) = matrix;
  return tensor;
}

Vector to_vector(const std::vector<double>& values) {
  return Eigen::Map<const Vector>(values.data(), Index(values.size()));
}

Matrix to_matrix(const Tensor& matrix) {
  return Eigen::Map<const RowMajorMatrix>(matrix.data.data(), Index(matrix.shape[0]),
                                          Index(matrix.shape[1]));
}

Matrix identity(Index size) { return Matrix::Identity(size, size); }

Matrix plus_transpose(const Matrix& matrix) { return matrix + matrix.transpose(); }

Matrix congruence(const Matrix& map, const Matrix& covariance) {
  return plus_transpose(map * covariance * map.transpose()) / 2;
}

Vector generic_direction(Index size, std::uint64_t seed) {
  std::mt19937_64 bits(seed);
  Vector direction(size);
  for (double& entry : direction) {
    const double uniform = std::ldexp(double(bits()), -63) - 1;
    entry = uniform + std::copysign(0.25, uniform);
  }
  return direction.normalized();
}

Vector diagonal_units(const Matrix& a) {
  return safe_reciprocal(a.diagonal().cwiseAbs().cwiseSqrt());
}

Matrix solve(const Matrix& a, const Matrix& b) {
  const Vector rows = safe_reciprocal(a.cwiseAbs().rowwise().maxCoeff());
  const Matrix scaled = rows.asDiagonal() * a, right = rows.asDiagonal() * b;
  return Eigen::PartialPivLU<Matrix>(scaled).solve(right);
}

bool is_invertible(const Matrix& a) {
  const auto is_well_conditioned = [](Matrix scaled) {
    balance(scaled);
    return scaled.norm() * solve(scaled, identity(scaled.rows())).norm() < 1e14;
  };
  const Vector units = diagonal_units(a);
  return is_well_conditioned(a) ||
         (units.maxCoeff() < 1e12 * units.minCoeff() &&
          is_well_conditioned(units.asDiagonal() * a * units.asDiagonal()));
}

Matrix pseudo_inverse(const Matrix& a) {
  if (is_invertible(a)) return solve(a, identity(a.rows()));
  const SymmetricEigen normal = symmetric_eigen(a.transpose() * a);
  const double least = 1e-12 * normal.values.maxCoeff();
  const Vector inverse =
      normal.values.unaryExpr([least](double value) { return value > least ? 1 / value : 0.0; });
  return congruence(normal.vectors, inverse.asDiagonal()) * a.transpose();
}

bool is_positive_definite(const Matrix& symmetric) {
  return symmetric.allFinite() && Eigen::LLT<Matrix>(symmetric).info() == Eigen::Success;
}

SymmetricEigen symmetric_eigen(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Matrix covariance_factor(const Matrix& covariance) {
  const Vector deviation = covariance.diagonal().cwiseMax(0).cwiseSqrt();
  const Vector inverse = safe_reciprocal(deviation);
  const SymmetricEigen correlation =
      symmetric_eigen(inverse.asDiagonal() * covariance * inverse.asDiagonal());
  return deviation.asDiagonal() * correlation.vectors *
         correlation.values.cwiseMax(0).cwiseSqrt().asDiagonal();
}

Spectrum::Spectrum(const Matrix& jacobian) {
  Matrix balanced = jacobian;
  scale_ = balance(balanced);
  if (balanced.isApprox(balanced.transpose(), 1e-15)) {
    const SymmetricEigen eigen = symmetric_eigen(balanced);
    unitary_ = eigen.vectors.cast<std::complex<double>>();
    triangle_ = Matrix(eigen.values.asDiagonal()).cast<std::complex<double>>();
    return;
  }
  const Eigen::ComplexSchur<Eigen::MatrixXcd> schur(
      Eigen::MatrixXcd(balanced.cast<std::complex<double>>()));
  unitary_ = schur.matrixU();
  triangle_ = schur.matrixT();
}

double Spectrum::abscissa() const { return triangle_.diagonal().real().maxCoeff(); }

double Spectrum::rounding() const { return 1e-14 * triangle_.norm(); }

bool Spectrum::is_hurwitz() const { return abscissa() < -rounding(); }

// A double zero eigenvalue moves by the square root of the rounding.
bool Spectrum::is_repelling() const { return abscissa() > 1e7 * rounding(); }

double Spectrum::largest_stable_stepsize() const {
  const Eigen::ArrayXcd values = triangle_.diagonal();
  return (-2 * values.real() / values.abs2()).minCoeff();
}

double Spectrum::contraction_rate(double alpha) const {
  const Eigen::ArrayXcd values = alpha * triangle_.diagonal();
  return -std::log1p(std::max(-1.0, (2 * values.real() + values.abs2()).maxCoeff())) / 2;
}

Matrix Spectrum::lyapunov(const Matrix& q, double alpha) const {
  using Complex = Eigen::MatrixXcd;
  const Index n = q.rows();
  const Vector inverse = scale_.cwiseInverse();
  const Complex scaled = (inverse.asDiagonal() * q * inverse.asDiagonal()).cast<Complex::Scalar>();
  const Complex adjoint = unitary_.adjoint();
  Complex s = adjoint * Complex(scaled * unitary_);
  for (Index k = n - 1; k >= 0; --k) {
    Eigen::VectorXcd later = Eigen::VectorXcd::Zero(n);
    for (Index j = k + 1; j < n; ++j) later += std::conj(triangle_(k, j)) * s.col(j);
    const std::complex<double> value = std::conj(triangle_(k, k)), factor = 1.0 + alpha * value;
    s.col(k) = -s.col(k) - later;
    for (Index i = n - 1; i >= 0; --i) {
      const std::complex<double> carried = alpha * later[i];
      s(i, k) = (s(i, k) - triangle_(i, i) * carried) / (factor * triangle_(i, i) + value);
      s.col(k).head(i) -= (factor * s(i, k) + carried) * triangle_.col(i).head(i);
    }
  }
  const Complex back = unitary_ * Complex(s * adjoint);
  return plus_transpose(scale_.asDiagonal() * back.real() * scale_.asDiagonal()) / 2;
}

}  // namespace gpu_sweep::theory
