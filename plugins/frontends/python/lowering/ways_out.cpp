// What to do about a module or a function that graft does not have.
#include "program.hpp"

namespace graft::python {
namespace {

struct WayOut {
  /// Each also stands for all that it holds.
  std::string_view names;
  std::string_view advice;
};

constexpr auto k_ways_out = std::to_array<WayOut>({
    {"matplotlib pylab mpl_toolkits seaborn plotly PIL cv2 pygame turtle tkinter",
     "save the arrays with np.savez and draw them in Python, or compile only the computation with @graft.jit"},
    {"pandas", "read numbers with np.loadtxt or np.genfromtxt, and other tables with the module csv"},
    {"pickle shelve", "store arrays with np.savez, and other values with the module json"},
    {"multiprocessing concurrent threading joblib", "write a plain loop; graft runs independent turns on threads"},
    {"unittest doctest pytest", "call the tests from a function, with assert or np.testing"},
    {"importlib", "write an import statement for each module, and choose between them with if"},
    {"secrets", "use the module random, unless the numbers must be secret"},
    {"cProfile pstats tracemalloc", "remove it, and run with --profile"},
    {"sys.getsizeof", "remove it, since graft's objects have other sizes; an array has nbytes"},
    {"numpy.float numpy.int numpy.complex numpy.float_", "NumPy 2 has removed it; write float, int or complex"},
    {"numpy.ma", "keep the mask in an array of bools, and use np.where or an index"},
    {"numpy.longdouble numpy.float128", "use np.float64, or the module decimal"},
    {"numpy.frompyfunc", "use np.vectorize"},
    {"scipy", "write it with NumPy, or call it from Python around a function under @graft.jit"},
});

}  // namespace

std::string_view way_out_for(std::string_view path) {
  for (; !path.empty(); path = path.substr(0, path.find('.') == std::string_view::npos ? 0 : path.rfind('.'))) {
    const auto* found = std::ranges::find_if(k_ways_out, [&](const WayOut& way) { return is_listed(way.names, path); });
    if (found != k_ways_out.end()) return found->advice;
  }
  return {};
}

}  // namespace graft::python
