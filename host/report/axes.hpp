#pragma once

#include <string>

#include "report/figure.hpp"

namespace gpu_sweep::report {

/// The gnuplot commands that set a panel's two axes: labels, ranges, and few enough tics that
/// their numbers never touch.
std::string axis_commands(const Panel& panel);

/// The same for the colour scale of a heat map.
std::string colour_scale_commands(const HeatMap& heat);

}  // namespace gpu_sweep::report
