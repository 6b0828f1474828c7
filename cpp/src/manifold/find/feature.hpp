// A manifold, with what a search needs to know of where it ends.
#pragma once

#include "manifold/manifold.hpp"

namespace edgefold {

class Feature {
 public:
  // `norms` are cells x terms: a chart of the model's norm. `bounds` are labels x 2: the least and
  // the most of each in training. Either may be empty.
  Feature(const Manifold& trained, Rows<bool> window, const Rows<double>& norms,
          Rows<double> bounds);

  const Manifold& manifold() const { return manifold_; }  // with any norm as its last label
  const Rows<bool>& window() const { return window_; }
  Eigen::Index labels() const { return labels_; }

  // A patch is about `gain` times the shape at its coordinates, in its own units.
  struct Likeness {
    double gain, explained;
    double overshoot;  // how far the patch lay beyond its cell, along the cell's plane
  };

  // Moves a projected patch's coordinates to those of the likest shape within its cell. `energy` is
  // about its mean.
  Likeness settle(Projector& batch, int patch, double energy) const;

  // These need the charts to have been read since. The first is in the patch's units.
  double distance_beyond_range(const Projector& batch, int patch, const Likeness& likeness) const;
  double amplitude(const Projector& batch, int patch, const Likeness& likeness) const;

  Eigen::RowVectorXf shape(int cell, const float* coordinates, Eigen::Index stride) const;

 private:
  Manifold manifold_;
  Rows<bool> window_;
  Rows<double> bounds_;
  Eigen::Index labels_;
  Eigen::VectorXd centre_energies_;
  Rows<double> centre_coordinates_;  // cells x components: each centre along its own axes
  Rows<double> slopes_;              // cells x labels: a label's steepest change with distance
};

}  // namespace edgefold
