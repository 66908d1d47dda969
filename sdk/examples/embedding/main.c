/* The same as main.cpp, in C. Without CMake: cc main.c $(pkg-config --cflags --libs graft) */
#include <graft/embed.h>
#include <stdio.h>
#include <stdlib.h>

static void check(GraftFailure* failure) {
  if (failure == NULL) return;
  fprintf(stderr, "%s\n", failure->report);
  graft_failure_destroy(failure);
  exit(1);
}

int main(int count, char** words) {
  const GraftDeclaration parameters[] = {{"sample", "f32[3]"}, {"weight", "float"}};
  const GraftEntryRequest entry = {"main", parameters, 2};
  const GraftCompileOptions options = {.size = sizeof options, .entries = &entry, .entry_count = 1};
  GraftProgram* program = NULL;
  GraftInstance* instance = NULL;
  check(graft_program_create(count > 1 ? words[1] : "smooth.py", &options, &program));
  check(graft_instance_create(program, NULL, &instance));

  const int64_t dims[] = {3};
  float sample[] = {4, 8, 12}, level[3];
  const GraftData arguments[] = {
      {.kind = GRAFT_DATA_TENSOR, .dtype = GRAFT_F32, .count = 1, .as.elements = sample, .dims = dims},
      {.kind = GRAFT_DATA_FLOAT, .as.real = 0.5}};
  const GraftData destination = {.kind = GRAFT_DATA_TENSOR,
                                 .dtype = GRAFT_F32,
                                 .flags = GRAFT_DATA_WRITABLE,
                                 .count = 1,
                                 .as.elements = level,
                                 .dims = dims};
  for (int i = 0; i < 2; ++i) {
    GraftData result;
    check(graft_instance_call(instance, graft_program_find_entry(program, "main"), arguments, 2, &result));
    check(graft_data_copy(&result, &destination));
    printf("%g %g %g\n", level[0], level[1], level[2]);
  }
  graft_instance_destroy(instance);
  graft_program_destroy(program);
  return 0;
}
