#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu_sweep/result.hpp"

namespace gpu_sweep {

class FolderLock;

/// The folder of one run, held against other runs for as long as this object lives.
class OutputFolder {
 public:
  struct Permission {
    /// Continue from the checkpoint, if there is one.
    bool resume = false;
    /// Replace a finished result, and unless resuming drop an unfinished run's checkpoint.
    bool force = false;
  };

  /// Creates and locks the folder. Throws InputError if it cannot be written, is in use, or holds
  /// work that `permission` does not allow to be replaced.
  OutputFolder(std::filesystem::path folder, Permission permission);
  /// A folder that was created here and is still empty is removed again.
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  /// Where the run saves its progress. If the file exists, the run is to continue from it.
  std::filesystem::path checkpoint() const;

  /// With `resume`, the result of a run that had already finished, or was killed while drawing: it
  /// needs only saving again. Throws InputError if it is not of `spec`, with its defaults filled
  /// in.
  std::optional<Result> finished(const Spec& spec) const;

  /// Writes result.json, then the tables, figures and report, and drops the checkpoint. Returns
  /// notes for the user. Throws RunError if a file cannot be written.
  std::vector<std::string> save(const Result& result) const;

 private:
  std::filesystem::path folder_;
  bool created_ = false;
  bool resumes_finished_run_ = false;
  std::unique_ptr<FolderLock> lock_;
};

}  // namespace gpu_sweep
