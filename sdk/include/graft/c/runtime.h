/* Run-time values, and the one signature through which every kernel is launched. */
#ifndef GRAFT_C_RUNTIME_H
#define GRAFT_C_RUNTIME_H

#include "ir.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Objects belong to one instance, so counts are not atomic. A program's constants are immortal. */
#define GRAFT_IMMORTAL (-1)

typedef struct GraftObject {
  int64_t references;
  void* host[3];
} GraftObject;

/* A value tells its own kind, so a value of a union type is just the value. A number or scalar sits in the first
 * bytes of `as`, as its element type, and the other bytes are zero. Kinds from GRAFT_KIND_STRING on are objects. */
typedef struct GraftValue {
  uint32_t kind;
  uint32_t dtype; /* of a number, scalar, tensor or dtype; otherwise 0 */
  union {
    int64_t integer;
    double real;
    GraftObject* object;
  } as;
} GraftValue;

/* Loading a mutable tensor gives a snapshot: a second buffer on the same memory. A write first moves a snapshot
 * that is still alive to memory of its own. So `data` never changes under a mutable tensor, and may change under
 * any other at begin_write. */
typedef struct GraftBuffer {
  GraftObject object;
  void* data;
  size_t size;
  struct GraftBuffer* snapshot;
} GraftBuffer;

enum { GRAFT_TENSOR_MUTABLE = 1, GRAFT_TENSOR_READ_ONLY = 2 };

/* The offset and the strides count elements. Strides may be zero or negative. */
typedef struct GraftTensor {
  GraftObject object;
  GraftBuffer* buffer;
  int64_t offset;
  uint16_t dtype;
  uint16_t flags;
  uint32_t rank;
  int64_t* dims;
  int64_t* strides;
} GraftTensor;

/* A program has one of these for each name and list of fields. */
typedef struct GraftRecord {
  const char* name;
  size_t field_count;
  const char* const* fields;
  const int64_t* field_lengths; /* a dict's key may contain a zero byte */
} GraftRecord;

/* A tuple or list; a reference, with one item; a function, with its id and then its bound arguments. */
typedef struct GraftItems {
  GraftObject object;
  GraftValue* items;
  int64_t count;
  int64_t capacity;
  const GraftRecord* record; /* of a named tuple, or null */
} GraftItems;

typedef struct GraftString {
  GraftObject object;
  const char* text; /* ends in a zero byte */
  size_t length;
} GraftString;

typedef struct GraftOpaque {
  GraftObject object;
  const char* type_name;
  void* data;
  void (*destroy)(void* data);
} GraftOpaque;

typedef struct GraftRuntime GraftRuntime;

/* The running instance. */
typedef struct GraftContext {
  const GraftRuntime* runtime;
  volatile int32_t interrupted; /* once it is set, long work calls poll and stops */
  uint32_t threads;             /* an upper bound, at least 1 */
  uint64_t random_state;        /* starts as the seed; only operations with the I/O effect advance it */
  size_t stack_limit;           /* the bytes that recursion may take before a RecursionError */
} GraftContext;

/* The kernel borrows the inputs and sets the result, which the caller then owns. On entry the result has the kind
 * and element type of the node's type, and no object. */
typedef struct GraftLaunch {
  GraftContext* context;
  const GraftValue* inputs;
  size_t input_count;
  GraftValue result;
  const void* state; /* from prepare; shared between threads */
  void* queue;       /* the backend's queue in this instance, or null */
  uint32_t stream;   /* where a kernel on a device enqueues its work */
} GraftLaunch;

#define GRAFT_MAX_STREAMS 8

/* A backend with memory of its own. The host pools that memory, keeps track of where each buffer is up to date, and
 * orders the streams that share one. Work on one stream runs in order, and may run after the call has returned.
 * `memory` is a handle that the host never looks into. Failures are recorded in the context. */
typedef struct GraftDevice {
  uint32_t size;
  /* Leaves `memory` null, without failing, when the device is full. */
  GraftStatus (*allocate)(GraftContext*, void* queue, size_t size, void** memory);
  /* Called only after `finish`. */
  void (*free)(void* queue, void* memory);
  /* Both are done with the host's memory when they return. */
  GraftStatus (*upload)(GraftContext*, void* queue, uint32_t stream, void* memory, const void* from, size_t size);
  GraftStatus (*download)(GraftContext*, void* queue, uint32_t stream, void* to, void* memory, size_t size);
  GraftStatus (*copy)(GraftContext*, void* queue, uint32_t stream, void* to, void* from, size_t size);
  /* An event: what `stream` gets from now on starts after all that `other` has now. */
  GraftStatus (*wait)(GraftContext*, void* queue, uint32_t stream, uint32_t other);
  /* Returns once all streams are idle. */
  GraftStatus (*finish)(GraftContext*, void* queue);

  /* The rest may be null. `backend` is the backend's state, which several threads may use at once. */

  /* Less work than this runs on the host if its inputs are there; see `work` in GraftKernelDefinition. */
  int64_t (*least_work)(void* backend);
  /* Gives `write` the compiled kernels of the program, for a saved one. `restore` gets them back before any kernel is
   * prepared, and is free to ignore them. */
  void (*save)(void* backend, void (*write)(void* to, const void* bytes, size_t size), void* to);
  void (*restore)(void* backend, const void* bytes, size_t size);
  /* Returns 0 unless the handles of memory are addresses that an application can share. It then gives the type and the
   * number that DLPack has for the device. */
  int (*identify)(void* backend, int32_t* type, int32_t* number);
  /* With such memory: what any stream gets from now on starts after all that the application's stream has now. */
  GraftStatus (*follow)(GraftContext*, void* queue, void* stream);
} GraftDevice;

enum {
  GRAFT_ACCESS_READ = 1, /* uploads the buffer unless the device has it */
  GRAFT_ACCESS_UPDATE,   /* the same, and the host's copy is then out of date; it follows begin_write */
  GRAFT_ACCESS_CREATE    /* for a new tensor, which the kernel fills */
};

enum { GRAFT_ON_HOST = 1, GRAFT_ON_DEVICE = 2 };

/* A function that returns a pointer returns null on failure, with the error recorded. New objects have one
 * reference. After a failed call the host frees all that the instance's state does not reach, so code that fails
 * need not release anything. */
struct GraftRuntime {
  uint32_t size;
  GraftStatus (*fail)(GraftContext*, const GraftError*);
  /* Fails if the call was interrupted. A kernel leaves the location zero, and the host adds that of its node. */
  GraftStatus (*poll)(GraftContext*, GraftLocation);
  GraftStatus (*print)(GraftContext*, const char* text, size_t length);

  /* Row-major, not initialized, and aligned to 64 bytes. */
  GraftTensor* (*tensor_create)(GraftContext*, uint32_t dtype, uint32_t rank, const int64_t* dims);
  /* Shares the buffer and the flags of `base`. */
  GraftTensor* (*tensor_view)(GraftContext*, const GraftTensor* base, uint32_t rank, const int64_t* dims,
                              const int64_t* strides, int64_t offset);
  /* A row-major, immutable copy. */
  GraftTensor* (*tensor_copy)(GraftContext*, const GraftTensor*);
  /* Must precede each write into a mutable tensor, and the fetching of any other operand's data for it. */
  GraftStatus (*begin_write)(GraftContext*, const GraftTensor*);
  /* A tuple or list whose items are all empty. */
  GraftItems* (*items_create)(GraftContext*, uint32_t kind, int64_t count);
  GraftString* (*string_create)(GraftContext*, const char* text, size_t length);
  GraftOpaque* (*opaque_create)(GraftContext*, const char* type_name, void* data, void (*destroy)(void*));
  /* Frees an object whose count has reached zero. */
  void (*destroy)(GraftContext*, GraftObject*);
  /* Scratch memory, aligned to 64 bytes, that lasts until the next request. */
  void* (*workspace)(GraftContext*, size_t size);

  /* For executors. Runs a bound node; a failure gets the node's location. */
  GraftStatus (*launch)(GraftContext*, const GraftSite*, const GraftValue* inputs, GraftValue* result);
  /* For executors: the immortal value of a constant that was bound. */
  const GraftValue* (*constant)(const GraftSite*);
  /* For executors: when profiling, charges the time from now on to the site. */
  void (*mark)(GraftContext*, const GraftSite*);

  /* For kernels on a device: the memory that holds the tensor's whole buffer, ready for work on the launch's stream.
   * `size` is 0, except when creating a tensor in a layout that is not plain: then it is the bytes that this takes. */
  void* (*device_memory)(GraftLaunch*, const GraftTensor*, uint32_t access, size_t size);
  /* For kernels on a device, and executors beside one: makes the tensors in a value readable on the host. */
  GraftStatus (*to_host)(GraftContext*, const GraftValue*);

  /* The failure that was recorded last. It lasts until the next. A kernel that has run `launch` may look at it, and
   * then succeed all the same. */
  const GraftError* (*last_failure)(GraftContext*);

  /* For executors beside a device: begin_write for a write on the host. It brings the tensor's buffer there, and drops
   * the device's copy. */
  GraftStatus (*begin_host_write)(GraftContext*, const GraftTensor*);

  /* Where the latest elements of the tensor's buffer are: GRAFT_ON_HOST, GRAFT_ON_DEVICE or both. */
  uint32_t (*whereabouts)(GraftContext*, const GraftTensor*);
};

#ifdef __cplusplus
}
#endif
#endif
