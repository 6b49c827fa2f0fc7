#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <vector>

#include "gpu_sweep/tensor.hpp"

namespace gpu_sweep::theory {

using Index = Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

Tensor vector_tensor(const Vector& vector);
Tensor matrix_tensor(const Matrix& matrix);
Vector to_vector(const std::vector<double>& values);
Matrix to_matrix(const Tensor& matrix);

Matrix identity(Index size);
/// M + M'.
Matrix plus_transpose(const Matrix& matrix);
/// M S M'.
Matrix congruence(const Matrix& map, const Matrix& covariance);
/// A unit vector with no special direction, the same for the same seed.
Vector generic_direction(Index size, std::uint64_t seed = 0);

/// The D that makes the diagonal of D A D plus or minus one, where it is not zero.
Vector diagonal_units(const Matrix& a);
/// A^-1 B, which is not finite or not meaningful if A is singular.
Matrix solve(const Matrix& a, const Matrix& b);
/// Whether A is far from singular once its rows and columns are scaled.
bool is_invertible(const Matrix& a);
/// The inverse, or that of least squares if there is none.
Matrix pseudo_inverse(const Matrix& a);
bool is_positive_definite(const Matrix& symmetric);

struct SymmetricEigen {
  /// Increasing.
  Vector values;
  Matrix vectors;
};
SymmetricEigen symmetric_eigen(const Matrix& symmetric);
/// An L with L L' = S for positive semi-definite S, accurate however its coordinates are scaled.
/// With few coordinates, its columns are the principal axes of the correlations.
Matrix covariance_factor(const Matrix& covariance);

/// The real Schur form of a balanced J, and what follows from it.
class Spectrum {
 public:
  explicit Spectrum(const Matrix& jacobian);

  /// The largest real part of an eigenvalue.
  double abscissa() const;
  /// These two allow for rounding, so an eigenvalue on the imaginary axis makes both false.
  bool is_hurwitz() const;
  bool is_repelling() const;
  /// Of a Hurwitz J: the stepsize at which the spectral radius of I + alpha J reaches 1.
  double largest_stable_stepsize() const;
  /// -log of the spectral radius of I + alpha J.
  double contraction_rate(double alpha) const;
  /// The S with J S + S J' + alpha J S J' + Q = 0, by the Bartels-Stewart method. With alpha = 0 it
  /// is the Lyapunov equation; otherwise alpha S is stationary for x += alpha (J x + w), Cov w = Q.
  Matrix lyapunov(const Matrix& q, double alpha = 0) const;

 private:
  double rounding() const;

  /// J = D U T U' D^-1, with D the diagonal of `scale_`. T is triangular but for a block of two
  /// rows for each complex pair of eigenvalues.
  Vector scale_;
  Matrix orthogonal_, triangle_;
  /// Where each block starts, and the end.
  std::vector<Index> blocks_;
  /// Of each eigenvalue: the real part and the squared modulus.
  Eigen::ArrayXd real_, square_;
};

}  // namespace gpu_sweep::theory
