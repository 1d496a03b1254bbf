stormlite_test(journal LINKS "$<LINK_LIBRARY:WHOLE_ARCHIVE,stormlite_journal>")
