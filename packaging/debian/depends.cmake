# What the package needs besides the libraries that the binary links, which dpkg-shlibdeps finds.
set(packages python3 tzdata)

# Each ClientLibrary, which is loaded with dlopen, names its package.
file(GLOB_RECURSE sources ${CMAKE_CURRENT_LIST_DIR}/../../runtime/components/*.?pp)
foreach(source ${sources})
  file(READ ${source} text)
  string(REGEX MATCHALL "ClientLibrary[(]\"[^\"]+\",[ \n]+\"[^\"]+" declarations "${text}")
  list(TRANSFORM declarations REPLACE ".*\"" "")
  list(APPEND packages ${declarations})
endforeach()

list(REMOVE_DUPLICATES packages)
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
