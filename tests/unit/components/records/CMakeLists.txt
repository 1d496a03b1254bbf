# Through the file spout.
stormlite_test(records LINKS "$<LINK_LIBRARY:WHOLE_ARCHIVE,stormlite_file_spout>")
