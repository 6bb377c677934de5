# Runs at install time: installs what the program `dlo` prints, by way of the folder `printed`.
function(install_printed folder name)
  file(MAKE_DIRECTORY ${printed})
  execute_process(COMMAND ${dlo} ${ARGN} OUTPUT_FILE ${printed}/${name} COMMAND_ERROR_IS_FATAL ANY)
  file(INSTALL ${printed}/${name} DESTINATION "${CMAKE_INSTALL_PREFIX}/${share}/${folder}")
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} PARENT_SCOPE)
endfunction()

install_printed(man/man1 dlo.1.gz manual COMMAND gzip -9n)
install_printed(bash-completion/completions dlo completion bash)
install_printed(fish/vendor_completions.d dlo.fish completion fish)
# Debian's zsh looks in a different folder under /usr than under /usr/local.
if(CMAKE_INSTALL_PREFIX MATCHES "/usr$")
  install_printed(zsh/vendor-completions _dlo completion zsh)
else()
  install_printed(zsh/site-functions _dlo completion zsh)
endif()
