// Compiles smooth.py once, and calls it twice on the application's own buffer.
#include <cstdio>
#include <graft/embed.hpp>

int main(int count, char** words) {
  using namespace graft::embed;
  try {
    const Program program(count > 1 ? words[1] : "smooth.py",
                          {.entries = {{"main", {{"sample", "f32[3]"}, {"weight", "float"}}}}});
    Instance instance(program);
    const int64_t dims[] = {3};
    const float sample[] = {4, 8, 12};
    for (int i = 0; i < 2; ++i) {
      const std::vector<float> level = instance.call("main", {Data::tensor(sample, dims), 0.5}).to_vector<float>();
      std::printf("%g %g %g\n", level[0], level[1], level[2]);
    }
  } catch (const Failure& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
