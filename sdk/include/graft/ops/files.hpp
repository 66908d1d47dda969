// Reading and writing files. The plugin file_ops defines these operations, for modules that have the attribute
// `file_access`. What is read and written is a string of raw bytes.
#pragma once

#include "../declaration.hpp"

#define GRAFT_FILE_OP(name, ...) GRAFT_NAMED_OP(name, "file." #name, __VA_ARGS__)

namespace graft::ops::file {

// Open files

GRAFT_FILE_OP(open,
              "Opens a file in one of Python's modes. `line_ends` is \"translated\", \"any\" or \"plain\". With "
              "`is_utf8`, sizes count characters.",
              (path, mode, line_ends, is_utf8));
GRAFT_FILE_OP(close, "Closes a file, unless it is closed.", (file));
GRAFT_FILE_OP(is_closed, "Whether it is closed.", (file));
GRAFT_FILE_OP(read, "At most so much of the file or of its next line; all of it if the size is negative.", (file, size),
              (line, or_else(false)));
GRAFT_FILE_OP(look_ahead, "The bytes after the last read that Python would have decoded with it. None comes twice.",
              (file));
GRAFT_FILE_OP(write, "Writes bytes.", (file, bytes));
GRAFT_FILE_OP(hold, "Says that the program refers to the file until it closes it.", (file));
GRAFT_FILE_OP(flush, "Hands what was written to the system.", (file));
GRAFT_FILE_OP(seek, "Moves from the start (0), from here (1) or from the end (2); returns the position.",
              (file, offset, whence));

// Arrays in the .npy format

GRAFT_FILE_OP(write_array, "Writes a tensor.", (x, file), (reads_layout, or_else(false)));
GRAFT_FILE_OP(read_array, "A tensor of that type, and whether it is the transposition of the one that was written.",
              (file), (type, required<Type>));
GRAFT_FILE_OP(save, "file.write_array, which also tells file.load what the path will hold.", (file, x, path));
GRAFT_FILE_OP(load, "file.read_array for the types that the path is expected to hold.", (file, path));

// Archives in the ZIP format

GRAFT_FILE_OP(scratch, "An empty file without a name, for reading and writing.", ());
GRAFT_FILE_OP(checksum, "The CRC-32 of bytes.", (bytes));
GRAFT_FILE_OP(deflate, "The bytes, compressed as an archive holds them.", (bytes));
GRAFT_FILE_OP(members, "The names in an archive, each followed by a zero byte.", (file));
GRAFT_FILE_OP(member, "A file without a name that holds one member of an archive.", (file, name));

// Names

GRAFT_FILE_OP(list, "The names in a folder, each followed by a zero byte.", (path));
GRAFT_FILE_OP(environment, "Each variable of the environment as `name=value`, followed by a zero byte.", ());
GRAFT_FILE_OP(processor_count, "How many processors the machine has.", ());
GRAFT_FILE_OP(kind, "1 for a regular file, 2 for a folder, 3 for anything else, and 0 if there is nothing.", (path));
GRAFT_FILE_OP(size, "The number of bytes in a file.", (path));
GRAFT_FILE_OP(remove, "Removes a file, or an empty folder.", (path), (folder, or_else(false)));
GRAFT_FILE_OP(make_folder, "Makes a folder.", (path, permissions));
GRAFT_FILE_OP(real_path, "The absolute path without links, as far as it exists.", (path));
GRAFT_FILE_OP(current_folder, "The folder from which relative paths start.", ());

}  // namespace graft::ops::file
