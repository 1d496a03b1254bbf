stormlite_test(sources LINKS "$<LINK_LIBRARY:WHOLE_ARCHIVE,stormlite_file_spout,stormlite_journal>")
