#include "theory/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <cmath>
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

using Pair = Eigen::Matrix2d;

/// A block of at most two rows and columns, with zeros for the rest.
Pair padded(const Matrix& matrix, Index row, Index column, Index height, Index width) {
  Pair block = Pair::Zero();
  for (Index j = 0; j < width; ++j) {
    for (Index i = 0; i < height; ++i) block(i, j) = matrix(row + i, column + j);
  }
  return block;
}

/// The X, of `height` rows and `width` columns, with A X F + X B = R.
Pair solve_sylvester(const Pair& a, const Pair& f, const Pair& b, const Pair& r, Index height,
                     Index width) {
  if (height == 1 && width == 1) return r / (a(0, 0) * f(0, 0) + b(0, 0));
  Eigen::Matrix4d system = Eigen::Matrix4d::Identity();
  for (Index equation = 0; equation < 4; ++equation) {
    const Index i = equation % 2, j = equation / 2;
    for (Index unknown = 0; i < height && j < width && unknown < 4; ++unknown) {
      const Index h = unknown % 2, k = unknown / 2;
      system(equation, unknown) = a(i, h) * f(k, j) + (h == i ? b(k, j) : 0);
    }
  }
  const Eigen::Vector4d x = system.partialPivLu().solve(Eigen::Vector4d(r.data()));
  return Pair(x.data());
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
  constexpr Index kMostPrincipalAxes = 32;
  if (covariance.rows() > kMostPrincipalAxes) {
    const Eigen::LLT<Matrix> cholesky(covariance);
    if (cholesky.info() == Eigen::Success) return cholesky.matrixL();
  }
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
    SymmetricEigen eigen = symmetric_eigen(balanced);
    orthogonal_ = std::move(eigen.vectors);
    triangle_ = eigen.values.asDiagonal();
  } else {
    // With 64, 128 or 256 rows, the entries of a row fall in the same few sets of the cache.
    // A last row and column of zeros, which the iteration leaves alone, avoid that.
    const Index size = balanced.rows(), padded_size = size % 32 == 0 ? size + 1 : size;
    balanced.conservativeResizeLike(Matrix::Zero(padded_size, padded_size));
    const Eigen::RealSchur<Matrix> schur(balanced);
    orthogonal_ = schur.matrixU().topLeftCorner(size, size);
    triangle_ = schur.matrixT().topLeftCorner(size, size);
  }
  const Index n = triangle_.rows();
  real_ = triangle_.diagonal();
  square_ = real_.square();
  for (Index i = 0; i < n; ++i) {
    blocks_.push_back(i);
    if (i + 1 == n || triangle_(i + 1, i) == 0) continue;
    const Eigen::Matrix2d pair = triangle_.block<2, 2>(i, i);
    real_.segment<2>(i).setConstant(pair.trace() / 2);
    square_.segment<2>(i++).setConstant(pair.determinant());
  }
  blocks_.push_back(n);
}

double Spectrum::abscissa() const { return real_.maxCoeff(); }

double Spectrum::rounding() const { return 1e-14 * triangle_.norm(); }

bool Spectrum::is_hurwitz() const { return abscissa() < -rounding(); }

// A double zero eigenvalue moves by the square root of the rounding.
bool Spectrum::is_repelling() const { return abscissa() > 1e7 * rounding(); }

double Spectrum::largest_stable_stepsize() const { return (-2 * real_ / square_).minCoeff(); }

double Spectrum::contraction_rate(double alpha) const {
  return -std::log1p(std::max(-1.0, alpha * (2 * real_ + alpha * square_).maxCoeff())) / 2;
}

// With columns K of S a block of T, L what the later columns add to (S T')_K, and B = T_KK':
// T (S_K (I + alpha B) + alpha L) + S_K B = -Q_K - L, which is solved from the last rows up.
Matrix Spectrum::lyapunov(const Matrix& q, double alpha) const {
  const Index n = q.rows();
  const Matrix to_schur = scale_.cwiseInverse().asDiagonal() * orthogonal_;
  Matrix s = -congruence(to_schur.transpose(), q);
  for (std::size_t column = blocks_.size() - 1; column-- > 0;) {
    const Index k = blocks_[column], end = blocks_[column + 1], width = end - k;
    Matrix later(n, width);
    for (Index j = 0; j < width; ++j) {
      later.col(j).noalias() = s.rightCols(n - end) * Vector(triangle_.row(k + j).tail(n - end));
    }
    s.middleCols(k, width) -= later;
    const Pair own = padded(triangle_, k, k, width, width).transpose();
    const Pair step = Pair::Identity() + alpha * own;
    for (std::size_t row = blocks_.size() - 1; row-- > 0;) {
      const Index i = blocks_[row], height = blocks_[row + 1] - i;
      const Pair diagonal = padded(triangle_, i, i, height, height);
      const Pair carried = alpha * padded(later, i, 0, height, width);
      const Pair right = padded(s, i, k, height, width) - diagonal * carried;
      const Pair found = solve_sylvester(diagonal, step, own, right, height, width);
      const Pair passed_up = found * step + carried;
      for (Index j = 0; j < width; ++j) {
        for (Index h = 0; h < height; ++h) {
          s(i + h, k + j) = found(h, j);
          s.col(k + j).head(i) -= passed_up(h, j) * triangle_.col(i + h).head(i);
        }
      }
    }
  }
  return congruence(scale_.asDiagonal() * orthogonal_, s);
}

}  // namespace gpu_sweep::theory
