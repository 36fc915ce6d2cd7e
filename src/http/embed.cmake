# Writes OUTPUT, the table of assets.h. PATHS are the addresses, and FILES their contents.

set(type.css "text/css; charset=utf-8")
set(type.html "text/html; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.mjs "${type.js}")
set(type.svg "image/svg+xml")
set(type "text/plain; charset=utf-8")

set(contents "")
set(rows "")
foreach(path file IN ZIP_LISTS PATHS FILES)
  string(MAKE_C_IDENTIFIER "file${path}" name)
  cmake_path(GET file EXTENSION LAST_ONLY extension)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND contents "static const unsigned char ${name}[] = {${bytes}};\n")
  string(APPEND rows
    "    {\"${path}\", \"${type${extension}}\", {(const char *)${name}, sizeof ${name}}},\n")
endforeach()

file(WRITE "${OUTPUT}"
  "#include \"http/assets.h\"\n\n${contents}\nconst lod_asset lod_assets[] = {\n${rows}    {0},\n};\n")
