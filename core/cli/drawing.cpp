// A layered drawing. An edge that spans several layers gets a thin box in each, so it passes between the nodes.
#include "core/cli/drawing.hpp"

#include <unordered_map>

namespace graft::host {
namespace {

constexpr int k_character_width = 7, k_box_height = 34, k_layer_height = 60, k_gap = 12;
constexpr size_t k_max_label = 34;
constexpr int k_sweeps = 4;

struct Box {
  Node node;  ///< Of a thin box, the node whose value passes through.
  bool thin = false;
  size_t layer = 0;
  std::string title;
  std::string type;
  int width = 0;
  double centre = 0;
  std::vector<size_t> above;
  std::vector<size_t> below;
};

std::string shortened(std::string words) {
  if (words.size() <= k_max_label) return words;
  size_t end = k_max_label - 3;
  while (end > 0 && (static_cast<unsigned char>(words[end]) & 0xC0) == 0x80) --end;
  return words.erase(end) + "...";
}

std::string constant_text(Type type) {
  if (type.is(Kind::Function)) return text('@', type.function().name());
  const std::string_view whole = type.is_tensor() ? type.without_value().text() : type.text();
  return text(type.is_scalar() || type.is(Kind::String) ? whole.substr(whole.find("= ") + 2) : whole);
}

/// Constants are written into their users, which keeps the drawing small.
std::string title_of(Node node) {
  if (node.is_parameter()) return "parameter";
  std::string operands;
  bool has_constant = false;
  for (const Node operand : node.inputs()) {
    has_constant |= operand.is_constant();
    operands += text(operands.empty() ? "" : ", ", operand.is_constant() ? constant_text(operand.type()) : "_");
  }
  return has_constant ? text(node.op().name(), '(', operands, ')') : text(node.op().name());
}

std::string style_of(Node node) { return !node.is_token() ? "value" : node.type().name() == "io" ? "io" : "memory"; }

class Drawing {
 public:
  explicit Drawing(Function function) {
    for (const Node node : function.parameters()) add(node);
    for (const Node node : function.body()) add(node);
    add(function.terminator());
    for (int sweep = 0; sweep < k_sweeps; ++sweep) {
      for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) arrange(*layer, &Box::below);
      for (std::vector<size_t>& layer : layers_) arrange(layer, &Box::above);
    }
  }

  std::string svg() const {
    int left = INT32_MAX, right = INT32_MIN;
    std::string edges, nodes;
    for (const Box& box : boxes_) {
      left = std::min(left, x_of(box) - box.width / 2 - k_gap);
      right = std::max(right, x_of(box) + box.width / 2 + k_gap);
      for (const size_t source : box.above) edges += edge(boxes_[source], box);
      if (!box.thin) nodes += rectangle(box);
    }
    const size_t height = layers_.size() * k_layer_height - (k_layer_height - k_box_height) + 4;
    return text("<svg width='", right - left, "' height='", height, "' viewBox='", left, " -2 ", right - left, ' ',
                height, "'>", edges, nodes, "</svg>");
  }

 private:
  static int x_of(const Box& box) { return static_cast<int>(box.centre); }
  static size_t y_of(const Box& box) { return box.layer * k_layer_height; }

  size_t place(Box box) {
    if (box.layer >= layers_.size()) layers_.resize(box.layer + 1);
    layers_[box.layer].push_back(boxes_.size());
    for (const size_t source : box.above) boxes_[source].below.push_back(boxes_.size());
    boxes_.push_back(std::move(box));
    return boxes_.size() - 1;
  }

  /// The box in which a node's value is in a layer. All its users share one thread of thin boxes.
  size_t carry(Node node, size_t layer) {
    std::vector<size_t>& thread = threads_.at(node);
    const size_t first = boxes_[thread.front()].layer;
    while (first + thread.size() <= layer) {
      thread.push_back(place({.node = node, .thin = true, .layer = first + thread.size(), .above = {thread.back()}}));
    }
    return thread[layer - first];
  }

  void add(Node node) {
    Box box{.node = node, .title = shortened(title_of(node))};
    if (node != node.function().terminator()) box.type = shortened(text(node.type()));
    box.width = static_cast<int>(std::max(box.title.size(), box.type.size())) * k_character_width + k_gap;
    Nodes sources = node.operands();
    std::erase_if(sources, [&](Node operand) { return !threads_.contains(operand); });
    for (const Node source : sources) box.layer = std::max(box.layer, boxes_[threads_.at(source).front()].layer + 1);
    for (const Node source : sources) box.above.push_back(carry(source, box.layer - 1));
    threads_[node] = {place(std::move(box))};
  }

  /// Moves each box towards the mean of its neighbours on one side, and then spreads those that overlap.
  void arrange(std::vector<size_t>& layer, std::vector<size_t> Box::* side) {
    for (const size_t index : layer) {
      Box& box = boxes_[index];
      if ((box.*side).empty()) continue;
      box.centre = 0;
      for (const size_t other : box.*side) box.centre += boxes_[other].centre / static_cast<double>((box.*side).size());
    }
    std::sort(layer.begin(), layer.end(),
              [&](size_t a, size_t b) { return std::pair(boxes_[a].centre, a) < std::pair(boxes_[b].centre, b); });
    double edge = -1e9, drift = 0;
    for (const size_t index : layer) {
      Box& box = boxes_[index];
      const double centre = std::max(box.centre, edge + box.width / 2.0);
      drift += (centre - box.centre) / static_cast<double>(layer.size());
      box.centre = centre;
      edge = centre + box.width / 2.0 + k_gap;
    }
    for (const size_t index : layer) boxes_[index].centre -= drift;
  }

  static std::string edge(const Box& from, const Box& to) {
    const size_t top = y_of(from) + k_box_height, middle = (top + y_of(to)) / 2;
    return text("<path class='", style_of(from.node), "' d='M", x_of(from), ' ', top, 'C', x_of(from), ' ', middle, ' ',
                x_of(to), ' ', middle, ' ', x_of(to), ' ', y_of(to), to.thin ? text('v', k_box_height) : "", "'/>");
  }

  static std::string rectangle(const Box& box) {
    const Location location = box.node.location();
    return text("<g class='", style_of(box.node), "' transform='translate(", x_of(box), ' ', y_of(box), ")'><title>",
                escape_markup(text(title_of(box.node), " : ", box.node.type(), location ? text('\n', location) : "")),
                "</title><rect x='", -box.width / 2, "' width='", box.width, "' height='", k_box_height,
                "' rx='5'/><text y='14'>", escape_markup(box.title), "</text><text y='28' class='type'>",
                escape_markup(box.type), "</text></g>");
  }

  std::vector<Box> boxes_;
  std::vector<std::vector<size_t>> layers_;
  std::unordered_map<Node, std::vector<size_t>> threads_;
};

}  // namespace

std::string escape_markup(std::string_view words) {
  std::string escaped;
  for (const char c : words) {
    if (std::string_view("&<>'\"").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += text("&#", static_cast<int>(c), ';');
    }
  }
  return escaped;
}

std::string draw_function(Function function) { return Drawing(function).svg(); }

}  // namespace graft::host
