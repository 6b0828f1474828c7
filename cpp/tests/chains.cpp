// The kernels that link, walk and select chains, each beside a plain twin.
#include "edges/chains/chains.hpp"

#include <map>
#include <numeric>
#include <random>
#include <set>
#include <utility>

#include "edges/tuning.hpp"
#include "simd/dispatch.hpp"
#include "tests/check.hpp"

namespace edgefold {
namespace {

using key::kTurn;
using tests::Note;
using List = std::vector<std::int32_t>;
using Pixel = std::pair<int, int>;  // row, column

// Every remainder of a vector, and more than a kernel takes in one stretch.
List counts() {
  List all(2 * kMaxLanes + 3);
  std::iota(all.begin(), all.end(), 1);
  all.push_back(2500);
  return all;
}

List first_of(const List& list, int count) { return {list.begin(), list.begin() + count}; }

// --- Linking ---

struct Mark {
  int index, heading;
};
using Marks = std::map<Pixel, Mark>;

// The neighbour that the point at a pixel chooses ahead of it, or behind it if `way` is -1.
int plain_choice(const Marks& marks, Pixel at, int way, bool lines) {
  const Mark own = marks.at(at);
  const double angle = (own.heading + 0.5) * 2 * kHalfTurn / kTurn;
  const double x = way * std::sin(angle), y = way * std::cos(angle);
  const int right = x > 0 ? 1 : -1, down = y > 0 ? 1 : -1;
  const auto first_among = [&](std::vector<Pixel> steps, bool transposed, int sharpest) {
    for (auto [rows, columns] : steps) {
      if (transposed) std::swap(rows, columns);
      const auto other = marks.find({at.first + down * rows, at.second + right * columns});
      if (other == marks.end()) continue;
      const int heading = other->second.heading, period = lines ? kTurn / 2 : kTurn;
      if (heading / period == own.heading / period &&
          std::abs(std::remainder(heading - own.heading, period)) <= sharpest)
        return other->second.index;
    }
    return own.index;
  };
  const int touching = first_among({{0, 1}, {1, 0}, {1, 1}, {-1, 1}}, std::abs(y) > std::abs(x), 5);
  const bool diagonal = std::abs(own.heading % 8 - 4) <= 1;
  return touching == own.index && diagonal ? first_among({{1, 2}, {2, 1}, {2, 2}}, false, 3)
                                           : touching;
}

// --- Selecting ---

// Whether each point of an open chain is in a run that stands by itself.
List plain_seeds(const List& strengths) {
  List seeds(strengths.size());
  for (auto first = strengths.begin(); first != strengths.end();) {
    const auto end = std::find(first, strengths.end(), 0);
    if (end - first >= 3 && std::accumulate(first, end, 0) >= tuning::kRunStrength * key::kStrong)
      std::fill_n(seeds.begin() + (first - strengths.begin()), end - first, 1);
    first = end + (end != strengths.end());
  }
  return seeds;
}

List plain_kept(const List& strengths) {
  List kept = plain_seeds(strengths);
  for (int i = 0, last = -1; i < static_cast<int>(kept.size()); ++i) {
    if (!kept[i]) continue;
    if (last >= 0 && i - last - 1 <= tuning::kLongestBridge) std::fill(&kept[last], &kept[i], 1);
    last = i;
  }
  return kept;
}

// Strong and weak points, in runs of a few and now and then of many.
class Strengths {
 public:
  int operator()(std::mt19937& random) {
    if (left_-- == 0) strong_ = !strong_, left_ = random() % (random() % 4 ? 10 : 90);
    return strong_ ? key::kStrong + random() % (random() % 8 ? 6 : 57) : 0;
  }

 private:
  bool strong_ = false;
  int left_ = 0;
};

// Circles that cross each other and the blocks' borders, and small ones that stay whole.
Marks draw_circles(const Area& area, std::mt19937& random, std::map<Pixel, int>& strengths) {
  Marks marks;
  Strengths strength;
  for (int k = 0; k < 150; ++k) {
    const double radius = 3.3 + random() % (k % 8 ? 20 : 150), x = random() % area.columns,
                 y = random() % area.rows;
    for (double angle = 0; angle < 2 * kHalfTurn; angle += 0.5 / radius) {
      const Pixel at(std::lround(y + radius * std::sin(angle)),
                     std::lround(x - radius * std::cos(angle)));
      if (at.first < 0 || at.first >= area.rows || at.second < 0 || at.second >= area.columns)
        continue;
      const int heading = std::lround(angle * kTurn / (2 * kHalfTurn)) % kTurn;
      if (marks.emplace(at, Mark{0, heading}).second) strengths[at] = strength(random);
    }
  }
  return marks;
}

std::int32_t key_of(int row, int column, int tag) {
  return (row + key::kOffset) << key::kRow | (column + key::kOffset) << key::kColumn | tag;
}

// Also gives the marks their indices.
void fill_store(PointStore& store, Marks& marks, const std::map<Pixel, int>& strengths) {
  for (int block = 0; block < store.grid().size(); ++block) {
    const Area area = store.grid()[block];
    const auto write = [&](PointTable& table, int first) {
      const PointRows rows = table.extend(first, marks.size() + kMaxLanes, false);
      int count = 0;
      for (auto& [at, mark] : marks) {
        const int row = at.first - area.top, column = at.second - area.left;
        if (row < 0 || row >= area.rows || column < 0 || column >= area.columns) continue;
        rows.keys[count] = key_of(row, column, mark.heading) | strengths.at(at) << key::kStrength;
        mark.index = first + count++;
      }
      std::fill_n(rows.keys + count, kMaxLanes, 0);
      return count;
    };
    store.add(block, write, nullptr);
  }
}

}  // namespace

TEST_ON_EACH_ISA(chains_place_the_keys_that_are_in_the_window) {
  constexpr int kFirst = 48;
  const MapWindow window{3, 20, 5, 30, 777, 50};
  std::mt19937 random(0);
  for (const int count : counts()) {
    const Note note(count, " points");
    List keys(count + kMaxLanes), pixels, entries, still, moved;
    for (int i = 0; i < count; ++i) {
      const int row = random() % 26 - 2, column = random() % 36 - 2, tag = random() % 64;
      const bool has_moved = random() % 4 == 0;
      keys[i] = key_of(row, column, tag) | random() % 64 << key::kStrength;
      if (has_moved) keys[i] |= INT32_MIN;
      if (row < window.top || row >= window.bottom || column < window.left ||
          column >= window.right)
        continue;
      if (has_moved) moved.push_back(pixels.size());
      pixels.push_back(window.origin + row * window.stride + column);
      entries.push_back((kFirst + i + 1) << PointMap::kTagBits | tag);
      still.push_back(has_moved ? 0 : pixels.back());
    }
    std::vector<List> found(4, List(count + 2 * kMaxLanes));
    Moves moves{found[2].data(), found[3].data()};
    kernels<ChainKernels>().place(keys.data(), kFirst, count, window,
                                  {found[0].data(), found[1].data()}, moves);
    CHECK(first_of(found[0], moves.placed) == pixels &&
          first_of(found[1], moves.placed) == entries);
    CHECK(first_of(found[2], moves.placed) == still && first_of(found[3], moves.count) == moved);
  }
}

TEST_ON_EACH_ISA(chains_choose_the_nearest_neighbours_that_face_a_like_way) {
  std::mt19937 random(0);
  for (const int count : counts()) {
    const Note note(count, " points");
    const int side = static_cast<int>(std::sqrt(2 * count)) + 1, stride = side + 8;
    List map(stride * stride), pixels(count + kMaxLanes), entries = pixels, next = pixels,
                                                          previous = pixels;
    Marks marks;  // a point that loses its pixel to a later one links to nothing
    for (int i = 0; i < count; ++i) {
      const int row = 3 + random() % side, column = 3 + random() % side, tag = random() % 64;
      marks[{row, column}] = {i, tag % kTurn};
      map[pixels[i] = row * stride + column] = entries[i] = (i + 1) << PointMap::kTagBits | tag;
    }
    const std::vector<Point> points(count + kMaxLanes);
    for (const bool lines : {false, true}) {
      const auto link = lines ? kernels<ChainKernels>().link_lines : kernels<ChainKernels>().link;
      link({map.data(), stride, points.data()}, {pixels.data(), entries.data()}, 0, count,
           {next.data(), previous.data()});
      for (int i = 0; i < count; ++i) {
        const Pixel at(pixels[i] / stride, pixels[i] % stride);
        const bool mapped = marks.at(at).index == i;
        CHECK(next[i] == (mapped ? plain_choice(marks, at, 1, lines) : i));
        CHECK(previous[i] == (mapped ? plain_choice(marks, at, -1, lines) : i));
      }
    }
  }
}

TEST_ON_EACH_ISA(chains_make_nodes_of_mutual_choices) {
  std::mt19937 random(0);
  for (const int count : counts()) {
    const Note note(count, " points");
    const int room = round_up(count, kMaxLanes) + kMaxLanes;
    List next(room), nodes(room), heads(room), expected_heads;
    std::iota(next.begin(), next.end(), 0);
    List previous = next;
    for (int i = 0; i < count; ++i) {
      next[i] = random() % count, nodes[i] = random();
      previous[next[i]] = random() % 4 ? i : random() % count;
    }
    const List keys = nodes;
    std::vector<std::uint8_t> seen(room);
    const int head_count = kernels<ChainKernels>().make_nodes(
        {next.data(), previous.data()}, 0, count, {nodes.data(), seen.data(), heads.data()});
    for (int i = 0; i < count; ++i) {
      const bool leads = next[i] != i && previous[next[i]] == i,
                 follows = previous[i] != i && next[previous[i]] == i;
      CHECK(nodes[i] == ((leads ? next[i] : i | path::kLast) | (keys[i] & 63 << key::kStrength)));
      CHECK(seen[i] == !(leads && follows));
      if (leads && !follows) expected_heads.push_back(i);
    }
    CHECK(first_of(heads, head_count) == expected_heads);
  }
}

TEST_ON_EACH_ISA(chains_find_and_copy_their_strong_runs) {
  std::mt19937 random(0);
  Strengths strength;
  for (const int count : counts()) {
    const Note note(count, " points");
    List padded(count + 2 * path::kPadding, path::kLast), strengths, seeds, gaps, kept;
    std::int32_t* const chains = padded.data() + path::kPadding;
    for (int i = 0; i < count; ++i) {
      strengths.push_back(strength(random));
      chains[i] = i | strengths.back() << key::kStrength;
      if (i + 1 < count && random() % 20) continue;
      chains[i] |= path::kLast;
      for (const int seed : plain_seeds(std::exchange(strengths, {}))) seeds.push_back(seed);
    }
    for (int i = 0; i < count; ++i) {
      const bool last = chains[i] < 0 || !seeds[i + 1];
      if (seeds[i]) kept.push_back(last ? i | path::kLast : i);
      if (seeds[i] && last && chains[i] >= 0) gaps.push_back(i);
    }
    List found(count + 2 * kMaxLanes), listed = found;
    const auto& table = kernels<ChainKernels>();
    const int gap_count = table.find_seeds(chains, count, found.data(), listed.data());
    CHECK(first_of(found, count) == seeds && first_of(listed, gap_count) == gaps);
    const int size = table.copy_kept(chains, found.data(), count, listed.data());
    CHECK(first_of(listed, size) == kept);
  }
}

TEST_ON_EACH_ISA(chains_are_walked_across_blocks_and_round_loops) {
  const Area area{0, 0, 2 * Block::kRows + 30, Block::kColumns + 90};
  for (const int threads : {1, 3}) {
    std::mt19937 random(threads);
    std::map<Pixel, int> strength_at;
    Marks marks = draw_circles(area, random, strength_at);
    PointStore store;
    store.reset(area, false);
    fill_store(store, marks, strength_at);

    std::map<int, int> behind, next, strength;
    std::set<int> followers;
    for (const auto& [at, mark] : marks) behind[mark.index] = plain_choice(marks, at, -1, false);
    for (const auto& [at, mark] : marks) {
      const int ahead = plain_choice(marks, at, 1, false);
      if (ahead != mark.index && behind[ahead] == mark.index)
        followers.insert(next[mark.index] = ahead);
      strength[mark.index] = strength_at[at];
    }
    // A loop is judged as the middle of a chain that goes round it many times.
    std::set<int> seen, expected;
    int loops = 0;
    for (const bool loop : {false, true}) {
      for (const auto& link : next) {
        if (seen.count(link.first) || (!loop && followers.count(link.first))) continue;
        List chain, strengths;
        for (int i = link.first; seen.insert(i).second; i = next.count(i) ? next.at(i) : i)
          chain.push_back(i);
        const std::size_t laps = loop ? 21 : 1, size = chain.size();
        for (std::size_t k = 0; k < laps * size; ++k)
          strengths.push_back(strength[chain[k % size]]);
        const List kept = plain_kept(strengths);
        for (std::size_t k = 0; k < size; ++k) {
          if (kept[laps / 2 * size + k]) expected.insert(chain[k]);
        }
        loops += loop;
      }
    }
    CHECK(loops > 3 && expected.size() > 1000);

    Chains chains;
    chains.link(store, threads);
    chains.follow();
    std::set<int> found;
    for (int k = 0; k < chains.path_count(); ++k) {
      for (int i = 0; i < chains.path(k).size(); ++i) {
        const std::int32_t *const entry = chains.path(k).entries() + i, own = *entry & path::kIndex;
        if (*entry >= 0) CHECK((entry[1] & path::kIndex) == next.at(own));
        if (!(*entry & path::kSilent)) CHECK(found.insert(own).second);
      }
    }
    CHECK(found == expected);
  }
}

TEST_ON_EACH_ISA(chains_are_read_back_from_finished_points) {
  std::mt19937 random(0);
  const auto within = [&](double most) { return most * (random() % 20001 / 10000.0 - 1); };
  const auto wrapped = [](double angle) { return std::remainder(angle, 2 * kHalfTurn); };
  for (const int count : counts()) {
    const Note note(count, " points");
    std::vector<double> x(count, 1e6), y(count);
    std::vector<float> direction(count);
    List expected;
    for (int i = 1; i < count; ++i) {
      // Each is well within its limit or well beyond it.
      const bool far = random() % 9 == 0, aside = random() % 9 == 0, turned = random() % 9 == 0;
      const double step = (far ? 3 : 1.1) + within(0.8),
                   course = direction[i - 1] + (aside ? kHalfTurn + within(2) : within(1));
      x[i] = x[i - 1] + step * std::sin(course), y[i] = y[i - 1] + step * std::cos(course);
      direction[i] = wrapped(direction[i - 1] + (turned ? kHalfTurn + within(2) : within(0.95)));
      if (far || aside || turned) expected.push_back(i);
    }
    expected.push_back(count);
    List ends(count + kMaxLanes);
    const int found = kernels<ChainKernels>().find_chain_ends(
        {x.data(), y.data(), direction.data(), nullptr, count, 1}, ends.data());
    CHECK(first_of(ends, found) == expected);
  }
}

}  // namespace edgefold
