# Fails if a source file in FOLDER includes a header from one of the FORBIDDEN folders, which are separated by "|".
# CMakeLists.txt runs it for each target: the compiler alone would accept any header, as all share one include path.
file(GLOB sources ${FOLDER}/*.cpp ${FOLDER}/*.hpp)
foreach(source ${sources})
  file(STRINGS ${source} includes REGEX "^#include \"(${FORBIDDEN})/[^/]+\"")
  foreach(include ${includes})
    message(SEND_ERROR "${source}: ${include} is from a folder that this one's CMakeLists.txt does not link")
  endforeach()
endforeach()
