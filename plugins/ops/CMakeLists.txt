graft_add_subdirectories()
