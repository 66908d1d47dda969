// The parts of an ONNX file that graft reads. All strings point into the file's bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::onnx {

/// How deep graphs, types and calls of local functions may nest.
inline constexpr int k_max_nesting = 64;

using Name = std::string_view;
using Names = std::vector<Name>;
using Opsets = std::vector<std::pair<Name, int64_t>>;

/// Whether ONNX itself defines the domain.
inline bool is_standard(Name domain) { return domain.empty() || domain.starts_with("ai.onnx."); }

/// A tensor whose elements are not decoded yet.
struct StoredTensor {
  Name name;
  std::string_view message;
  bool sparse = false;
  int64_t element = 0;  ///< ONNX's number, for a dense tensor.
};

struct Dimension {
  int64_t size = -1;  ///< Negative where it is not fixed.
  Name symbol;
};

/// A declared type: a tensor, perhaps in a sequence, perhaps optional.
struct Declaration {
  Name name;
  int64_t element = 0;  ///< ONNX's number; 0 if there is no type, or one that is none of these.
  bool sequence = false;
  bool optional = false;
  std::optional<std::vector<Dimension>> shape;
};

struct Graph;

struct Attribute {
  /// The numbers are those of the file format.
  enum class Sort : uint8_t {
    Unknown = 0,
    Real = 1,
    Integer = 2,
    String = 3,
    Tensor = 4,
    Graph = 5,
    Reals = 6,
    Integers = 7,
    Strings = 8,
    SparseTensor = 11,
    Type = 13,
  };

  Name name;
  Name reference;  ///< In a local function: the function's attribute that gives the value.
  Sort sort = Sort::Unknown;
  std::vector<int64_t> integers;
  std::vector<float> reals;
  Names strings;
  StoredTensor tensor;
  std::unique_ptr<Graph> graph;
};

struct GraphNode {
  Name name;
  Name domain;  ///< Empty for the default domain.
  Name type;
  Name overload;
  Names inputs;
  Names outputs;
  std::vector<Attribute> attributes;
};

struct Graph {
  Name name;
  std::vector<GraphNode> nodes;
  std::vector<StoredTensor> initializers;
  std::vector<Declaration> inputs;
  std::vector<Declaration> outputs;
};

struct LocalFunction {
  Name domain;
  Name overload;
  Graph graph;
  std::vector<Attribute> defaults;
  Opsets opsets;
};

struct Model {
  Graph graph;
  Opsets opsets;
  std::vector<LocalFunction> functions;
};

/// Refuses bytes that are not a whole ModelProto. Unknown fields are skipped, so newer files load.
Model parse_model(std::string_view bytes);

}  // namespace graft::onnx
