stormlite_subfolders()
