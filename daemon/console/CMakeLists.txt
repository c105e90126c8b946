include(${PROJECT_SOURCE_DIR}/daemon/embed.cmake)

file(GLOB_RECURSE files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     *.css *.html *.js *.svg)
add_library(zabd_console)
embed_files(zabd_console zabd::console::find_file ${files})
