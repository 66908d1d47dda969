/* Compiles and runs programs inside an application. Link with libgraft; graft/embed.hpp wraps this for C++.
 *
 * A function that can fail returns a GraftFailure, or null on success; the caller destroys it. The library never
 * aborts, exits or writes to the standard streams. Option structs start with their size, and zero is the default of
 * every other field; a null pointer to one gives all defaults. The other structs that an application fills never
 * change.
 *
 * A program is immutable, and any number of threads may use it. One thread at a time may use an instance.
 *
 * Every function computes in the default floating-point environment, and leaves the caller's as it was. A message or a
 * name that the library returns as a C string has \x00 in place of a zero byte. */
#ifndef GRAFT_EMBED_H
#define GRAFT_EMBED_H

#include <string.h>

#include "c/ir.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GRAFT_EXPORT __attribute__((visibility("default")))

typedef struct GraftProgram GraftProgram;
typedef struct GraftInstance GraftInstance;

/* The release, such as "1.0.0". */
GRAFT_EXPORT const char* graft_version(void);

/* Failures */

typedef struct GraftFailure {
  uint32_t kind;    /* GRAFT_ERROR_* */
  const char* name; /* Python's name for it, such as "IndexError", or empty */
  const char* message;
  const char* file; /* or empty */
  uint32_t line;    /* from 1, or 0 */
  uint32_t column;
  const char* report; /* all of it, with the source line and a way out, for a person to read */
} GraftFailure;

GRAFT_EXPORT void graft_failure_destroy(GraftFailure*);

/* Arguments and results */

enum {
  GRAFT_DATA_NONE,
  GRAFT_DATA_BOOL,    /* as.integer */
  GRAFT_DATA_INT,     /* as.integer */
  GRAFT_DATA_FLOAT,   /* as.real */
  GRAFT_DATA_STRING,  /* `count` bytes of UTF-8 at as.text */
  GRAFT_DATA_TENSOR,  /* `count` dims and strides, and the first element at as.elements */
  GRAFT_DATA_TUPLE,   /* `count` of as.items; a named tuple that is a result has keys too */
  GRAFT_DATA_LIST,    /* `count` of as.items */
  GRAFT_DATA_DICT,    /* `count` of as.items and of keys */
  GRAFT_DATA_DEFAULT, /* as an argument: the default of its parameter */
  /* Only graft_instance_exchange gives the rest. */
  GRAFT_DATA_RECORD, /* `count` of as.items: its name, a tuple of the names of its fields, and then its items */
  GRAFT_DATA_CELL,   /* as.items, of which there is one, or none while it is empty */
  GRAFT_DATA_DTYPE,  /* an element type, in `dtype` */
  GRAFT_DATA_OTHER   /* a value that means nothing outside the program */
};

enum {
  /* On a tensor argument: the program's writes go to this memory. Without it, they go to a copy.
   * On a list, a tuple or a dict: see GraftOutcome. */
  GRAFT_DATA_WRITABLE = 1,
  /* On a tensor result of rank 0: it is a NumPy scalar. */
  GRAFT_DATA_SCALAR = 2,
  /* On a dict: `dims` holds the length of each key. A result has it only if a key contains a zero byte. */
  GRAFT_DATA_KEY_LENGTHS = 4,
  /* On a tensor: a write to it is a ValueError. */
  GRAFT_DATA_READ_ONLY = 8,
  /* On a tensor of an outcome: it is an argument, or a view of one. */
  GRAFT_DATA_BORROWED = 16,
  /* On a tuple of two numbers or tensors: they are the real and the imaginary part of a complex value. */
  GRAFT_DATA_COMPLEX = 32,
  /* On a dict that is a result: some key is not a string. The keys follow the values in as.items, and `keys` has a
   * text for each, such as "(1, 2)". */
  GRAFT_DATA_KEY_ITEMS = 64,
  /* On a tensor: as.elements is an address on the program's device; see graft_instance_exchange_on_device. */
  GRAFT_DATA_ON_DEVICE = 128
};

/* A borrowed view of a value. It owns nothing. */
typedef struct GraftData {
  uint16_t kind;
  uint16_t dtype; /* of a tensor: GRAFT_F32 and so on */
  uint32_t flags;
  size_t count;
  union {
    int64_t integer;
    double real;
    const char* text;
    void* elements; /* aligned to their size; a bool is a byte that is 0 or 1 */
    const struct GraftData* items;
  } as;
  const int64_t* dims;
  const int64_t* strides; /* in elements; null in an argument means row-major */
  const char* const* keys;
} GraftData;

/* The bytes in the key `index` of a dict or a named tuple. Unlike strlen, it does not stop at a zero byte in the key.
 */
static inline size_t graft_data_key_length(const GraftData* data, size_t index) {
  return (data->flags & GRAFT_DATA_KEY_LENGTHS) != 0 ? (size_t)data->dims[index] : strlen(data->keys[index]);
}

/* Copies a tensor, or a tuple, list or dict of them, into the caller's WRITABLE tensors, which have the same structure,
 * element types and dimensions, and any strides. They may overlap the source. A destination of kind NONE is skipped.
 * On failure nothing is written. */
GRAFT_EXPORT GraftFailure* graft_data_copy(const GraftData* source, const GraftData* destination);

/* Programs */

/* A name with a type, written as for --type. */
typedef struct GraftDeclaration {
  const char* name;
  const char* type;
} GraftDeclaration;

typedef struct GraftEntryRequest {
  const char* name;
  const GraftDeclaration* parameters; /* may be left out where the file states them, as ONNX does */
  size_t parameter_count;
} GraftEntryRequest;

/* The text of a source, and the path that errors give for it. */
typedef struct GraftSource {
  const char* path;
  const char* text;
  size_t size;
} GraftSource;

enum {
  /* For graft_instance_exchange. A result may be any value. Its arrays have the order in memory that the source gives
   * them, and share memory with each other and with arguments exactly where the source says so. */
  GRAFT_SHARE_RESULTS = 1,
  /* Arguments that the program writes may overlap others. */
  GRAFT_SHARE_ARGUMENTS = 2,
  /* A promise that saves tracking the order: in each argument, the strides shrink from the first axis to the last. */
  GRAFT_SHARE_ROW_MAJOR = 4
};

typedef struct GraftCompileOptions {
  uint32_t size;
  const char* pipeline;        /* a file or the name of a shipped one; "cpu" by default */
  const char* const* settings; /* each "PASS.OPTION=VALUE"; ends in null */
  const char* plugin_path;     /* folders to search first, separated by ':' */

  const GraftEntryRequest* entries; /* by default, "main" with no declared types */
  size_t entry_count;
  const GraftDeclaration* state; /* module variables for graft_instance_get and _set, with the type that is set */
  size_t state_count;
  const GraftDeclaration* imports; /* functions that instances supply, as "module.name", with their result types */
  size_t import_count;

  double time_limit;   /* in seconds */
  size_t memory_limit; /* in bytes, on how much the process grows meanwhile */

  void* user; /* for the callbacks, which are not used after the call returns */
  void (*log)(void* user, uint32_t level, const char* message);
  int (*is_cancelled)(void* user); /* asked often */

  const char* source; /* if given, the text of the file; the path then only names it */
  size_t source_size;
  /* Asked for each module that the source imports, before any folder is searched. With a '.' before the name, it is
   * asked for a module that defines a global which the source uses and does not define. Returns 0 if there is none. */
  int (*find_source)(void* user, const char* name, GraftSource* source);
  const char* module_path;         /* folders with modules, separated by ':' */
  const char* const* call_globals; /* module variables that are emptied after each call; ends in null */
  uint32_t sharing;                /* GRAFT_SHARE_* */
  int allow_files; /* unless it is set, a program that uses files is refused; this also holds for loading */
} GraftCompileOptions;

/* Compiles a .py, .onnx or .gir file, or loads a .graft file. Loading ignores the pipeline and the declarations.
 * The program does not read its files again. */
GRAFT_EXPORT GraftFailure* graft_program_create(const char* path, const GraftCompileOptions*, GraftProgram** program);
/* Instances keep what they need of it. */
GRAFT_EXPORT void graft_program_destroy(GraftProgram*);
/* Writes a .graft file, whole or not at all. */
GRAFT_EXPORT GraftFailure* graft_program_save(const GraftProgram*, const char* path);

/* An entry and its signature. It lasts as long as the program or one of its instances. */
typedef struct GraftEntry {
  const char* name;
  const GraftDeclaration* parameters;
  size_t parameter_count;
  const char* result_type;
  const char* const* result_names; /* where the file names its results, as ONNX does */
  size_t result_name_count;
} GraftEntry;

/* Each returns null where there is no such entry. */
GRAFT_EXPORT const GraftEntry* graft_program_entry(const GraftProgram*, size_t index);
GRAFT_EXPORT const GraftEntry* graft_program_find_entry(const GraftProgram*, const char* name);

/* The program's state and imports, as they were declared. Each returns null past the last. */
GRAFT_EXPORT const GraftDeclaration* graft_program_state(const GraftProgram*, size_t index);
GRAFT_EXPORT const GraftDeclaration* graft_program_import(const GraftProgram*, size_t index);

/* Gives `write` the compiled IR, as text without the elements of large tensors. */
GRAFT_EXPORT GraftFailure* graft_program_print(const GraftProgram*,
                                               void (*write)(void* user, const char* text, size_t length), void* user);

/* Lets pipelines name a plugin that is part of the process, ahead of any file of that name. `define` does what a
 * plugin's graft_plugin does, each time that a pipeline is loaded. A later call for the name replaces it, and null
 * removes it. */
struct GraftRegistry;
GRAFT_EXPORT GraftFailure* graft_plugin_register(const char* name,
                                                 GraftStatus (*define)(void* user, struct GraftRegistry*), void* user);

/* The folder that holds bin/graft, include/ and the bundled plugins. */
GRAFT_EXPORT const char* graft_installation(void);

/* Instances */

typedef struct GraftImport {
  const char* name;
  void* user;
  /* Returns null, or a message that becomes a RuntimeError. What `result` points to is copied after the return. It
   * must not use the instance that calls it. */
  const char* (*call)(void* user, const GraftData* arguments, size_t count, GraftData* result);
} GraftImport;

typedef struct GraftInstanceOptions {
  uint32_t size;
  uint32_t threads; /* an upper bound; by default, the CPUs that the process may use */
  uint64_t seed;
  size_t memory_limit; /* in bytes, for the program's values; past it a call fails with MemoryError */
  double time_limit;   /* in seconds, for the top level and for each call; past it they fail with TimeoutError */
  const GraftImport* imports;
  size_t import_count;

  void* user;
  void (*print)(void* user, const char* text, size_t length); /* without it, printed text is dropped */
  void* (*allocate)(void* user, size_t size);                 /* aligned to 64 bytes, or null; give both or neither */
  void (*free)(void* user, void* block, size_t size);
  /* Cancels the top level, which runs before there is an instance to cancel. Another thread asks it meanwhile. */
  int (*is_cancelled)(void* user);
} GraftInstanceOptions;

/* Makes the program's state, by running its top level. */
GRAFT_EXPORT GraftFailure* graft_instance_create(const GraftProgram*, const GraftInstanceOptions*,
                                                 GraftInstance** instance);
GRAFT_EXPORT void graft_instance_destroy(GraftInstance*);

/* Borrows the arguments for the call; those left out at the end take their defaults. A WRITABLE tensor that the
 * program may write must not overlap another argument. The result belongs to the instance, must not be written, and
 * lasts until the end of the next call, get or set, to which it may be passed. After a failure the instance stays
 * usable, and the writes made so far stand. */
GRAFT_EXPORT GraftFailure* graft_instance_call(GraftInstance*, const GraftEntry*, const GraftData* arguments,
                                               size_t count, GraftData* result);

typedef struct GraftOutcome {
  GraftData result;
  /* Null, or one for each argument: a list as the call has left it, and None in place of any other.
   * For a container that is WRITABLE, it is a list with two items for each list and dict that was inside at the start:
   * what that has become, and whether its items have changed. A container comes before those in it. */
  const GraftData* arguments;
} GraftOutcome;

/* A call for an application that shares its values with the program. It differs from graft_instance_call in this:
 * - The outcome lasts until the next call begins, and is also given after a failure, with None as the result.
 * - Any value can be shown. Dicts and named tuples are records. Where two lists, cells or records have the same
 * as.items, they are one object, so the outcome may have cycles.
 * - Tensors are not copied. One that is not BORROWED is yours to write to, and to keep with graft_instance_keep. */
GRAFT_EXPORT GraftFailure* graft_instance_exchange(GraftInstance*, const GraftEntry*, const GraftData* arguments,
                                                   size_t count, GraftOutcome* outcome);

/* Returns 0 unless the program has a device whose memory an application can share. It then gives the type and the
 * number that DLPack has for the device. */
GRAFT_EXPORT int graft_program_device(const GraftProgram*, int32_t* type, int32_t* number);

/* graft_instance_exchange for an application whose tensors are on that device:
 * - Tensor arguments may be ON_DEVICE. The call's work starts after all that `stream` has now. For CUDA that is a
 * CUstream or cudaStream_t, and null is the legacy default stream.
 * - The tensors of the outcome are ON_DEVICE, except for scalars and for views of arguments on the host. They share no
 * memory with the program's state. The device has finished when the call returns, so any stream may use them.
 * - A later call may reuse the memory that you release. So what still reads it must be ahead of that call's `stream`.
 */
GRAFT_EXPORT GraftFailure* graft_instance_exchange_on_device(GraftInstance*, const GraftEntry*,
                                                             const GraftData* arguments, size_t count, void* stream,
                                                             GraftOutcome* outcome);

/* Keeps the elements of a tensor of the last outcome, also beyond the instance. Any thread may release them. */
typedef struct GraftMemory GraftMemory;
GRAFT_EXPORT GraftFailure* graft_instance_keep(GraftInstance*, const GraftData* tensor, GraftMemory** memory);
GRAFT_EXPORT void graft_memory_release(GraftMemory*);

/* Read and write a module variable that was declared as state. `value` is borrowed or lent as in a call. */
GRAFT_EXPORT GraftFailure* graft_instance_get(GraftInstance*, const char* name, GraftData* value);
GRAFT_EXPORT GraftFailure* graft_instance_set(GraftInstance*, const char* name, const GraftData* value);

/* Makes the running call, or else the next one, fail with KeyboardInterrupt. Safe on any thread. */
GRAFT_EXPORT void graft_instance_cancel(GraftInstance*);

#ifdef __cplusplus
}
#endif
#endif
