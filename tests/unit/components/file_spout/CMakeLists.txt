stormlite_test(file_spout LINKS "$<LINK_LIBRARY:WHOLE_ARCHIVE,stormlite_file_spout>")
