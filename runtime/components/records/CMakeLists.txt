find_library(CSV_LIBRARY csv REQUIRED)
stormlite_library(records LINKS stormlite_sdk ${CSV_LIBRARY})
